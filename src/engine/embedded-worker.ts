import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { keepReserve } from '../store/disk.ts';
import { savedEnvironments, sweepEnvironments } from '../store/environments.ts';
import { fileStore } from '../store/file-store.ts';
import { openHome, type Home } from '../store/home.ts';
import { scheduleStore } from '../store/schedules.ts';
import { createClient, explain } from './client.ts';
import type { Cluster } from './cluster.ts';
import { enginePaths, NAMESPACE } from './engine-files.ts';
import { reviveLostTasks } from './lost-tasks.ts';
import { HOST } from './server.ts';
import type { WorkerOrder, WorkerWord } from './supervisor.ts';
import { embeddedTarget } from './target.ts';
import { openWebPort, type WebDoor } from './web-port.ts';
import { createWorker } from './worker.ts';

/** Temporal's default would delete a closed run after a day. */
const RETENTION = '3650 days';

/** Makes the page's server. It calls `onUse` for as long as somebody has the page open. */
export type LoadPage = (engine: {
  home: Home;
  cluster: Cluster;
  door: WebDoor;
  onUse(): void;
}) => Promise<RequestListener>;

const tell = (word: WorkerWord) => process.send?.(word);

/** The embedded engine's worker, a child of the supervisor. It also holds the page's port. */
export async function runEmbeddedWorker(loadPage: LoadPage) {
  process.on('disconnect', () => process.exit(1));
  tell({ type: 'loaded' });
  const [order] = (await once(process, 'message')) as [WorkerOrder];
  const home = await openHome(order.home);
  keepReserve(home.dir);
  const target = embeddedTarget(home, order.address);
  const client = createClient(target);
  const dependencies = {
    store: fileStore(home.dir),
    environments: savedEnvironments(home.dir),
    trustsSignals: false,
    engineEnv: { GATEWALK_HOME: home.dir },
  };
  // From inside the engine there is nothing to start or to wait for.
  const cluster: Cluster = {
    isOutside: false,
    call: (work) => work(client).catch((error: unknown) => Promise.reject(explain(error, target))),
  };
  let pageUsedAt = 0;
  const onUse = () => void (pageUsedAt = Date.now());
  const [worker, web] = await Promise.all([
    createWorker(target, home.queue, dependencies),
    openWebPort({ host: HOST }, (door) => loadPage({ home, cluster, door, onUse })),
    client.workflowService.updateNamespace({
      namespace: NAMESPACE,
      config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
    }),
  ]);
  tell({ type: 'ready', web });
  void untilIdle(client, home, order.idleMs, () => pageUsedAt).then(() => tell({ type: 'idle' }));
  void reviveLostTasks(client, home.queue);
  await worker.run();
}

async function untilIdle({ workflow }: Client, home: Home, idleMs: number, pageUsedAt: () => number) {
  for (let busyAt = Date.now(); Date.now() - busyAt < idleMs;) {
    await sleep(Math.min(idleMs / 4, 60_000));
    const open = await workflow
      .count(`TaskQueue = '${home.queue}' AND ExecutionStatus = 'Running'`)
      .catch(() => undefined);
    const usedAt = (await stat(enginePaths(home.dir).used).catch(() => undefined))?.mtimeMs ?? 0;
    const isIdle = open?.count === 0 && (await scheduleStore(home.dir).names()).length === 0;
    busyAt = isIdle ? Math.max(busyAt, usedAt, pageUsedAt()) : Date.now();
  }
  await sweepEnvironments(home.dir, idleMs);
}
