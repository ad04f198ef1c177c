import which from 'which';
import type { Environment } from './environments.ts';

/** Looks on that environment's PATH alone. Given none, `which` would take this process's. */
export const findProgram = (name: string, env: Environment) =>
  which.sync(name, { path: env.PATH || '/nowhere', nothrow: true });

/** Below zero if the first is the older. */
export const compareVersions = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });
