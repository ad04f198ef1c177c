import { describeBound } from '../../src/cli/format-counts.ts';
import { dispatchBound } from '../../src/runs/inspect.ts';
import { inspect } from '../support/inspect.js';

const ROLE = { agent: 'worker' };
const agent = (name, more) => ({ name, ...ROLE, ...more });
const judge = (name, on) => agent(name, { verdicts: { pass: 'ALL WELL', fail: 'MEND IT', redo: 'START OVER' }, on });
const check = (name, on) => ({ name, type: 'command', run: 'true', on });
const gate = (name, more) => ({ name, type: 'human_gate', ...more });
const each = (name, items, stages) => ({ name, type: 'for_each', items, stages });
const back = (goto, loop, more) => ({ goto, loop, ...more });
const loops = { repair: 2, replan: 1 };
const repairing = [agent('a'), check('t', { fail: back('a', 'repair') })];

test.each([
  ['a loop of two runs its stages three times', [...repairing, gate('ship')], 3],
  ['a shared loop is spent on its dearest route', [...repairing, judge('r', { fail: back('a', 'repair') })], 6],
  [
    'a renewed loop has its rounds again',
    [agent('p'), agent('a'), judge('r', { fail: back('a', 'repair'), redo: back('p', 'replan', { renew: 'repair' }) })],
    14,
  ],
  [
    'a skipped stage is not repeated',
    [agent('a'), agent('b'), check('t', { fail: back('a', 'repair', { skip: 'b' }) })],
    4,
  ],
  [
    'a group starts its loops again',
    [{ name: 'g', type: 'group', stages: repairing, on: { fail: back('g', 'replan') } }],
    6,
  ],
  ["a person's jump is not counted", [agent('a'), gate('g', { on: { reject: 'a' } }), agent('b')], 2],
  ['an automatic answer is', [agent('a'), gate('g', { on: { approve: back('a', 'repair') } })], 3],
  [
    'nothing follows a gate that only a person can answer',
    [agent('a'), gate('g', { choices: ['go'], on: { go: 'b' } }), agent('b')],
    1,
  ],
  ['a block and a post stage add up', [{ parallel: [agent('a'), agent('b')] }, agent('c', { post: true })], 3],
  ['a literal list counts its items', [each('e', ['x', 'y'], repairing)], 6],
  [
    'a pge plans, agrees, and then works and judges',
    [
      {
        name: 'd',
        type: 'pge',
        planner: ROLE,
        generator: ROLE,
        evaluator: ROLE,
        contract: { deliverable: 'd.md', max_iterations: 3 },
      },
    ],
    8,
  ],
])('%s', (_, stages, most) => {
  expect(inspect({ loops, stages }).bound).toEqual({ most, perItem: [] });
});

test('an item in a worktree of its own may be done again after a conflict', () => {
  const stages = [each('e', [{ files: ['a'] }, 'alone'], [agent('a')])];
  expect(inspect({ workspace: 'worktree', stages }).bound.most).toBe(3);
});

test('a list that only the run knows is counted by the item', () => {
  const inner = each('inner', 'item.parts', [agent('part')]);
  const { bound } = inspect({ loops, stages: [agent('p'), each('e', 'p.summary', [...repairing, inner])] });
  expect(describeBound(bound)).toBe(
    'Unattended, at most 1 agent dispatch, plus 3 for each item, plus 1 for each item of each item.',
  );
});

test('loops that renew one another in separate cycles still have a bound', () => {
  const stages = [
    judge('a', { fail: back('a', 'repair', { renew: 'replan' }) }),
    judge('b', { fail: back('b', 'replan', { renew: 'repair' }) }),
  ];
  const { most } = inspect({ loops, stages }).bound;
  expect(most).toBeGreaterThanOrEqual(5);
  expect(most).toBeLessThan(20);
});

test('2,000 stages with loops of 10,000 are counted at once', () => {
  const stages = Array.from({ length: 2000 }, (_, index) => judge(`s${index}`, { fail: back('s0', 'repair') }));
  const { compiled } = inspect({ loops: { repair: 10_000 }, stages });
  const start = performance.now();
  expect(dispatchBound(compiled).most).toBe(2000 * 10_001);
  expect(performance.now() - start).toBeLessThan(5000);
});
