import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fullDisk } from '../store/disk.ts';
import { superviseGuarded } from './guard.ts';
import { openHookServer, type HookServer } from './hook-server.ts';
import { whenThereIsRoom } from './patient-writes.ts';
import { LAUNCH_FILES, type Exit, type Order } from './protocol.ts';
import { supervise } from './supervise.ts';

const DISK_CHECK_MS = 100;

async function carryOut(order: Order, server: HookServer): Promise<Exit> {
  const { dir, job } = order;
  let timesFull = 0;
  const look = () => (timesFull += fullDisk(dir, job.cwd) ? 1 : 0);
  const stop = Promise.race([
    once(process, 'SIGTERM'),
    // Not at the first look: a job that has just ended by itself would be taken for one that was stopped.
    new Promise<void>((resolve) => setInterval(() => look() > 1 && resolve(), DISK_CHECK_MS)),
  ]);
  const exit = await (job.guarding ? superviseGuarded(order, job.guarding, server, stop) : supervise(order, stop));
  // A failure on a full disk is no verdict on the work.
  const hasFailed = exit.code !== 0 || exit.finish?.failure !== undefined;
  return hasFailed && look() > 0 ? { ...exit, reason: 'stopped', finish: undefined } : exit;
}

// The shim: a detached process that owns one job, so that the job outlives the worker that asked for it.
// It starts before it has its order, so whatever can be done by then is.
const [given, server] = await Promise.all([text(process.stdin), openHookServer()]);
if (given) {
  const order = JSON.parse(given) as Order;
  // The listener stays, so that a second request to stop does not kill the shim while it clears up.
  process.on('SIGTERM', () => {});
  const exit = await carryOut(order, server);
  const path = join(order.dir, LAUNCH_FILES.exit);
  await whenThereIsRoom(() => {
    writeFileSync(`${path}.draft`, JSON.stringify(exit), { flush: true });
    renameSync(`${path}.draft`, path);
  });
}
process.exit(0);
