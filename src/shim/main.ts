import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { superviseGuarded } from './guard.ts';
import { LAUNCH_FILES, type Order } from './protocol.ts';
import { supervise } from './supervise.ts';

// The shim: a detached process that owns one job, so that the job outlives the worker that asked for it.
const given = await text(process.stdin);
if (given) {
  const order = JSON.parse(given) as Order;
  // The listener stays, so that a second request to stop does not kill the shim while it clears up.
  process.on('SIGTERM', () => {});
  const stop = once(process, 'SIGTERM');
  const { guarding } = order.job;
  const exit = await (guarding ? superviseGuarded(order, guarding, stop) : supervise(order, stop));
  const path = join(order.dir, LAUNCH_FILES.exit);
  writeFileSync(`${path}.draft`, JSON.stringify(exit), { flush: true });
  renameSync(`${path}.draft`, path);
}
process.exit(0);
