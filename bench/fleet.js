// A queue of runs that each hold an agent's slot, with one worker and with four; and the time to move a run off a lost worker.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createFleet } from '../test/support/fleet.js';
import { until } from '../test/support/scratch.js';
import { agent, command } from '../test/support/world.js';

const [RUNS, MODEL_MS] = [12, 15_000];
const fleet = await createFleet(() => sleep(MODEL_MS, 'Done.'));
const seconds = (since) => (performance.now() - since) / 1000;

async function queueWith(count) {
  const queue = `of-${count}`;
  const project = await fleet.world.project({ pipeline: { workspace: 'worktree', queue, stages: [agent('work')] } });
  await Promise.all(
    Array.from({ length: count }, (_, index) => fleet.worker(`${index}`, { args: ['--slots', '1', '--queue', queue] })),
  );
  const [start, ids] = [performance.now(), []];
  while (ids.length < RUNS) ids.push(await project.detach());
  for (const id of ids) if ((await project.json('wait', id)).status !== 'passed') throw new Error('A run did not pass');
  const taken = seconds(start);
  await fleet.dismiss();
  return taken;
}

async function move() {
  const started = `${fleet.world.root}/started`;
  const hold = command('hold', `touch ${started}; while [ $WORKER = lost ] && [ -d "$HOME" ]; do sleep 0.1; done`);
  const project = await fleet.world.project({ pipeline: { workspace: 'worktree', stages: [hold] } });
  const lost = await fleet.worker('lost');
  const id = await project.detach();
  await until(() => existsSync(started));
  await fleet.worker('spare');
  await lost.kill();
  const start = performance.now();
  lost.wipe();
  if ((await project.json('wait', id)).status !== 'passed') throw new Error(`Run ${id} did not pass`);
  return seconds(start);
}

try {
  const [four, one] = [await queueWith(4), await queueWith(1)];
  console.log(
    `${RUNS} runs of a ${MODEL_MS / 1000} s dispatch: ${one.toFixed(1)} s on one worker, ${four.toFixed(1)} s on four: ${(one / four).toFixed(2)}x`,
  );
  console.log(`From a worker's loss to its run's end elsewhere: ${(await move()).toFixed(1)} s`);
} finally {
  await fleet.close();
}
