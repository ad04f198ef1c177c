import { superviseEngine, type SupervisorOptions } from './supervisor.ts';

// The embedded engine's background process.
const stopRequested = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
await superviseEngine(JSON.parse(process.argv[2] ?? '') as SupervisorOptions, stopRequested);
process.exit(0);
