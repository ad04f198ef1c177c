import { reopen } from '../../workflows/interpreter/reopen.ts';
import { inspect } from '../support/inspect.js';
import { simulate } from '../support/simulate.js';
import { command } from '../support/world.js';

const step = (name, run = 'true') => command(name, run);

/** Runs the first pipeline until the step `failing` fails, and goes on with the second. */
function reload(stages, failing, edited, from) {
  const [first, second] = [stages, edited].map((each) => inspect({ stages: each }));
  const respond =
    ({ itemsOf }, fails) =>
    (call) =>
      call.id.endsWith('/items') ? { outcome: 'pass', items: itemsOf(call) } : call.id === fails ? 'fail' : 'pass';
  const failed = simulate(first.program, respond(first, failing));
  expect(failed.status).toBe('failed');
  const state = reopen(first.program, failed.state, { reloaded: second.program, from });
  const { status, path } = simulate(second.program, respond(second), state);
  expect(status).toBe('passed');
  return path;
}

const group = (...stages) => [{ name: 'g', type: 'group', stages }];
const block = (...stages) => [{ name: 'p', parallel: stages }];
const each = (items, ...stages) => [{ name: 'e', type: 'for_each', items, stages }];

test('no stage can slip in behind the run', () => {
  const [before, after] = [
    [step('a'), step('b')],
    [step('new'), step('a'), step('b')],
  ];
  expect(() => reload(before, 'b#1', after)).toThrow('"new" has never run');
  expect(() => reload(group(...before), 'g#1/b#1', group(...after))).toThrow('"new" has never run');
  expect(reload(before, 'b#1', after, 'new')).toEqual(['new#1', 'a#2', 'b#3']);
});

test.each([
  ['b#1', (...stages) => stages],
  ['g#1/b#1', group],
  ['p#1/b#1', block],
])('the stage that the run stands at, %s, must still be there', (failing, wrap) => {
  expect(() => reload(wrap(step('a'), step('b')), failing, wrap(step('a'), step('c')))).toThrow('no longer has');
});

test("a group's finished stages are not repeated", () => {
  const path = reload(group(step('a'), step('b')), 'g#1/b#1', group(step('a', 'x'), step('b', 'x'), step('c')));
  expect(path).toEqual(['g#1/b#3', 'g#1/c#1']);
});

test("a block's members are told by their names", () => {
  const path = reload(block(step('a'), step('b')), 'p#1/b#1', block(step('c'), step('b', 'x'), step('a', 'x')));
  expect(path).toEqual(['p#1/c#1', 'p#1/b#3']);
});

test('finished items are not repeated, nor the finished stages of an item', () => {
  const body = (run) => each(['x', 'y', 'z'], step('a'), step('b', run));
  expect(reload(body('1'), 'e#1[2]/b#1', body('2'))).toEqual(['e#1[2]/b#3', 'e#1[3]/a#1', 'e#1[3]/b#1']);
});

test('a changed list of items is refused', () => {
  expect(() => reload(each(['x', 'y'], step('a')), 'e#1[2]/a#1', each(['y'], step('a')))).toThrow('--from e');
});
