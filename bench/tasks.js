// The shipped sdd on a plan of independent tasks, one at a time and four at once, with the real claude and a model that takes its time.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIGURED, sddPlan, team } from '../test/support/team.js';
import { createWorld } from '../test/support/world.js';

const [TASKS, DISPATCH_MS] = [12, 5000];
const world = createWorld();
const plan = sddPlan(Array.from({ length: TASKS }, (_, index) => `part${index}`));
const plays = team();

async function timed(concurrency) {
  const model = (request) => sleep(request.turn === 0 ? DISPATCH_MS : 0, plays(request));
  const project = await world.project({ pipeline: '', files: { ...CONFIGURED, 'plan.md': plan }, model });
  const start = performance.now();
  const { status, branch } = await project.json(
    'run',
    'sdd',
    '--plan',
    'plan.md',
    '--var',
    `concurrency=${concurrency}`,
  );
  if (status !== 'passed') throw new Error(`The run at concurrency ${concurrency} is ${status}`);
  return { seconds: (performance.now() - start) / 1000, tree: project.git('rev-parse', `${branch}^{tree}`) };
}

try {
  await world.gw('engine', 'start');
  const [one, four] = [await timed(1), await timed(4)];
  if (one.tree !== four.tree) throw new Error('The two runs committed different files');
  console.log(
    `${TASKS} tasks: ${one.seconds.toFixed(1)} s one at a time, ${four.seconds.toFixed(1)} s four at once: ${(one.seconds / four.seconds).toFixed(2)}x, and the same tree`,
  );
} finally {
  await world.close();
}
