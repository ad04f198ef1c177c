import { runEmbeddedWorker } from '../engine/embedded-worker.ts';

// The one place where the engine and the page meet. An engine whose page is never opened does not load it.
await runEmbeddedWorker(async ({ home, cluster, door, onUse }) => {
  const [{ engineSession }, { createPageServer }] = await Promise.all([
    import('../runs/page-session.ts'),
    import('../web/server.ts'),
  ]);
  return createPageServer(engineSession(home, cluster), door, onUse);
});
process.exit(0);
