import { areOfDifferentItems, isStepOf } from '../../src/program/state.ts';

test.each([
  ['checks#2', 'checks', ['checks', 'checks#2'], ['checks#1', 'baseline.checks']],
  ['baseline#1/checks#1', 'baseline.checks', ['baseline', 'baseline.checks'], ['checks']],
  ['tasks#1[3]/review#2', 'review', ['tasks', 'review'], ['tasks.review']],
  ['t#1[2]/worktree:work#1/a#1', 'a', ['t#1[2]/a#1'], ['t#1[1]/a#1']],
  ['t#1[2]/worktree:work#2/a#1', 'a', ['a'], ['t#1[2]/a#1']],
  ['build#1/planner#1', 'build:planner', ['build', 'build:planner'], ['plan']],
  ['g#1/sub#1/inner#1/x#1', 'sub.x', ['g', 'sub', 'sub.inner', 'sub.x'], ['inner', 'x']],
])('%s of %s goes by %j, and not by %j', (step, stage, names, others) => {
  expect([...names, ...others].filter((name) => isStepOf({ step, stage }, name))).toEqual(names);
});

test.each([
  ['t#1[1]/a#1', 't#1[2]/a#1', true],
  ['t#1[1]/u#1[1]/a#1', 't#1[1]/u#1[12]/b#1', true],
  ['t#1[1]/a#1', 't#1[1]/b#2', false],
  ['t#1[1]/a#1', 't#1[1]/a#1', false],
  ['t#1[1]/a#1', 'u#1[2]/a#1', false],
  ['t#1[1]/a#1', 'mend#1', false],
  ['plan#1', 't#1[2]/a#1', false],
])('%s and %s are of different items: %s', (a, b, expected) => {
  expect(areOfDifferentItems(a, b)).toBe(expected);
});
