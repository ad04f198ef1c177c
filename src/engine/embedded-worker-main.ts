import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { savedEnvironments, sweepEnvironments } from '../store/environments.ts';
import { fileStore } from '../store/file-store.ts';
import { openHome } from '../store/home.ts';
import { createClient } from './client.ts';
import { enginePaths, NAMESPACE } from './engine-files.ts';
import type { WorkerOrder } from './supervisor.ts';
import { embeddedTarget } from './target.ts';
import { createWorker } from './worker.ts';

/** Temporal's default would delete a closed run after a day. */
const RETENTION = '3650 days';

// The embedded engine's worker, a child of the supervisor.
process.on('disconnect', () => process.exit(1));
process.send?.('loaded');
const [order] = (await once(process, 'message')) as [WorkerOrder];
const home = await openHome(order.home);
const target = embeddedTarget(home, order.address);
const client = createClient(target);
const dependencies = {
  store: fileStore(home.dir),
  environments: savedEnvironments(home.dir),
  trustsSignals: false,
  engineEnv: { GATEWALK_HOME: home.dir },
};
const [worker] = await Promise.all([
  createWorker(target, home.queue, dependencies),
  client.workflowService.updateNamespace({
    namespace: NAMESPACE,
    config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
  }),
]);
process.send?.('ready');
void untilIdle(client, order).then(() => process.send?.('idle'));
await worker.run();
process.exit(0);

async function untilIdle({ workflow }: Client, { idleMs }: WorkerOrder) {
  for (let busyAt = Date.now(); Date.now() - busyAt < idleMs;) {
    await sleep(Math.min(idleMs / 4, 60_000));
    const open = await workflow
      .count(`TaskQueue = '${home.queue}' AND ExecutionStatus = 'Running'`)
      .catch(() => undefined);
    const usedAt = (await stat(enginePaths(home.dir).used).catch(() => undefined))?.mtimeMs ?? 0;
    busyAt = open?.count === 0 ? Math.max(busyAt, usedAt) : Date.now();
  }
  await sweepEnvironments(home.dir, idleMs);
}
