import { isStepOf } from '../../src/program/state.ts';

test.each([
  ['checks#2', 'checks', ['checks', 'checks#2'], ['checks#1', 'baseline.checks']],
  ['baseline#1/checks#1', 'baseline.checks', ['baseline', 'baseline.checks'], ['checks']],
  ['tasks#1[3]/review#2', 'review', ['tasks', 'review'], ['tasks.review']],
  ['build#1/planner#1', 'build:planner', ['build', 'build:planner'], ['plan']],
  ['g#1/sub#1/inner#1/x#1', 'sub.x', ['g', 'sub', 'sub.inner', 'sub.x'], ['inner', 'x']],
])('%s of %s goes by %j, and not by %j', (step, stage, names, others) => {
  expect([...names, ...others].filter((name) => isStepOf({ step, stage }, name))).toEqual(names);
});
