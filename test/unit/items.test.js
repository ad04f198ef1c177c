import fc from 'fast-check';
import { listItems, planItems } from '../../src/templates/items.ts';
import { compileProject } from '../support/compile.js';
import { inspect } from '../support/inspect.js';
import { simulate } from '../support/simulate.js';
import { agent, command } from '../support/world.js';

const listed = (value) => listItems({ from: [{ path: ['value'] }], order: 'any' }, { value });

test.each([
  ['a list', ['a', 'b']],
  ['JSON', '["a", "b"]'],
  ['JSON in a code block', 'The plan:\r\n```json\r\n[\r\n"a", "b"]\r\n```\r\nDone.'],
  ['lines', '\r\na\r\n\r\n b\r\n'],
])('items can be %s', (_, value) => {
  expect(listed(value).items.map((item) => item.value)).toEqual(['a', 'b']);
});

test.each([
  ['has no value', undefined],
  ['not a list', { a: 1 }],
  ['not a list', '{"tasks": [1, 2]}'],
  ['not a list', 'null'],
  ['several code blocks', '```\na\n```\n```\nb\n```'],
  ['cut short', '[70 earlier bytes left out]\na\nb'],
  ['no item has', [{ depends_on: 'x' }]],
  ['several items have', [{ id: 'x' }, { id: 'x' }, { depends_on: 'x' }]],
  ['the limit is 500', Array(501).fill('a')],
])('a problem is named: %s', (problem, value) => {
  expect(listed(value).problem).toContain(problem);
});

test('items never work at once on files that may be the same, never before what they need, and all that can run do', () => {
  const FILES = {
    'a.js': ['a.js'],
    'a.json': ['a.json'],
    'src/b.js': ['src/b.js'],
    './SRC/': ['src/b.js', 'src/c.js'],
    'src/*.js': ['src/b.js', 'src/c.js'],
    'src/c.js': ['src/c.js'],
  };
  const stages = [
    {
      name: 'tasks',
      type: 'for_each',
      items: ['x'],
      on_failure: 'wait_all',
      concurrency: 9,
      stages: [command('work', 'true')],
    },
  ];
  const { program } = compileProject({ stages });
  const item = fc.record({
    files: fc.subarray(Object.keys(FILES), { maxLength: 2 }),
    needs: fc.array(fc.nat(), { maxLength: 2 }),
    rank: fc.nat(),
    fails: fc.nat(5).map((n) => n === 0),
  });
  const property = fc.property(
    fc.array(item, { minLength: 1, maxLength: 8 }),
    fc.infiniteStream(fc.nat()),
    (drawn, picks) => {
      const needsOf = ({ needs, rank }) =>
        needs.map((n) => n % drawn.length).filter((other) => drawn[other].rank < rank);
      const { items } = planItems(
        drawn.map((each) => ({ files: each.files, depends_on: needsOf(each).map((other) => other + 1) })),
        'by_files',
      );
      const touches = (index) =>
        (drawn[index].files.length > 0 ? drawn[index].files : Object.keys(FILES)).flatMap((file) => FILES[file]);
      const indexOf = ({ id }) => Number(/\[(\d+)\]/.exec(id)[1]) - 1;
      const ended = new Set();
      let run = simulate(program, ({ id }) => id.endsWith('/items') && { outcome: 'pass', items });
      while (!run.status) {
        const live = run.open.map(indexOf);
        const files = live.flatMap((index) => [...new Set(touches(index))]);
        expect([
          new Set(files).size,
          live.flatMap((index) => needsOf(drawn[index])).filter((other) => !ended.has(other)),
        ]).toEqual([files.length, []]);
        const next = live[picks.next().value % live.length];
        ended.add(next);
        run = simulate(program, (call) => indexOf(call) === next && (drawn[next].fails ? 'fail' : 'pass'), run.state);
      }
      const canRun = (index) => needsOf(drawn[index]).every((other) => canRun(other) && !drawn[other].fails);
      expect([...ended].sort()).toEqual([...drawn.keys()].filter(canRun));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test('items that all change one undeclared file pass with no question, and none is done more than twice', () => {
  const property = fc.property(
    fc.array(fc.option(fc.nat()), { minLength: 2, maxLength: 10 }),
    fc.integer({ min: 2, max: 5 }),
    fc.infiniteStream(fc.nat()),
    (needs, concurrency, picks) => {
      const items = needs.map((need, index) => ({
        files: [`${index}.js`],
        depends_on: need === null || index === 0 ? [] : [(need % index) + 1],
      }));
      const stages = [{ name: 'tasks', type: 'for_each', items, concurrency, stages: [command('work', 'true')] }];
      const { program, itemsOf } = inspect({ workspace: 'worktree', stages });
      const [startedFrom, times] = [new Map(), new Map()];
      let merges = 0;
      function respond(call) {
        const { id, stage, lane } = call;
        if (id.endsWith('/items')) return { outcome: 'pass', items: itemsOf(call) };
        if (stage === 'worktree:open') startedFrom.set(lane, merges);
        if (stage === 'work') times.set(lane, (times.get(lane) ?? 0) + 1);
        if (stage !== 'worktree:merge') return 'pass';
        return startedFrom.get(lane) === merges && ++merges ? 'pass' : 'conflict';
      }
      let run = simulate(program, () => undefined);
      while (!run.status) {
        expect(run.open.filter(({ node }) => node.kind === 'gate')).toEqual([]);
        expect(run.open.length).toBeLessThanOrEqual(concurrency);
        const next = run.open[picks.next().value % run.open.length];
        const before = run.open.filter((call) => call !== next).map(({ id }) => id);
        run = simulate(program, (call) => call.id === next.id && respond(call), run.state);
        // A step that is under way is never taken back.
        expect(run.open.map(({ id }) => id)).toEqual(expect.arrayContaining(before));
      }
      expect([run.status, merges]).toEqual(['passed', items.length]);
      expect(Math.max(...times.values())).toBeLessThanOrEqual(2);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});

const each = (stages, more) => ({ name: 'tasks', type: 'for_each', items: ['a'], stages, ...more });
const role = { agent: 'worker' };
const ge = (more) => ({
  name: 'write',
  type: 'ge',
  generator: role,
  evaluator: role,
  contract: { deliverable: 'a.md', max_iterations: 2 },
  ...more,
});
const commit = (...requires) => ({ name: 'commit', type: 'commit', requires });
const include = (file, more) => ({ name: 'sub', type: 'pipeline', file, ...more });
const FILES = {
  'self.yaml': { stages: [include('self.yaml')] },
  'needy.yaml': { variables: { who: null }, stages: [command('a', 'true')] },
  'bad.yaml': { stages: [{ name: 'a', type: 'comand' }] },
};

test.each([
  ['needs "items"', [each([command('a', 'true')], { items: undefined })]],
  ['wait for one another', [each([command('a', 'true')], { items: [{ id: 'x', depends_on: 'x' }] })]],
  ['An earlier item has this id', [each([command('a', 'true')], { items: [{ id: 1 }, {}, {}, { id: '1' }] })]],
  ['Require a check that comes after it', [each([agent('a'), command('b', 'true')]), commit('tasks')]],
  ['Require a check that comes after it', [{ name: 'g', type: 'group', stages: [each([agent('a')])] }, commit('g')]],
  ['Require "write:evaluator"', [ge(), commit('write')]],
  ['runs once for each item', [each([command('a', 'true')]), agent('b', { task: '{a.stdout}' })]],
  ['"item.id" is not a variable', [agent('b', { task: '{{item.id}}' })]],
  ['would overwrite this file', [each([agent('a', { read_only: true, output: '{artifact_dir}/a.md' })])]],
  ['needs "contract"', [ge({ contract: undefined })]],
  ['There is no agent "nobody"', [ge({ evaluator: { agent: 'nobody' } })]],
  ['Did you mean "task"', [ge({ task: '{taks}' })]],
  ['Did you mean "human_review"', [ge({ human_reveiw: true })]],
  ['no MCP profile "design"', [agent('a', { mcp_profile: 'design' })]],
  ['writes this file at the same time', [{ parallel: [ge(), ge({ name: 'other' })] }]],
  [
    'Every step has "skip_first"',
    [
      {
        name: 'l',
        type: 'loop',
        max_iterations: 2,
        evaluator: role,
        stages: [{ name: 's', ...role, skip_first: true }],
      },
    ],
  ],
  ['no stage before this one', [{ name: 'g', type: 'human_gate', on_reject: 'retry' }]],
  ['includes itself', [include('self.yaml')]],
  ['needy.yaml:2 "who" needs a value', [include('needy.yaml')]],
  ['bad.yaml:3 "comand" is not a stage type', [include('bad.yaml')]],
  ['bad.yaml:3 "comand" is not a stage type', [{ name: 'h', type: 'pipeline_handoff', next: { file: 'bad.yaml' } }]],
  [
    'must be the last stage',
    [
      { name: 'h', type: 'pipeline_handoff', next: { file: 'needy.yaml', variables: { who: 'x' } } },
      command('a', 'true'),
    ],
  ],
])('check says once: %s', (message, stages) => {
  expect(compileProject({ stages }, { files: FILES }).errors).toEqual([expect.stringContaining(message)]);
});

test('a commit may require items that only check, and the evaluator of a ge', () => {
  const checks = each([agent('a', { read_only: true }), command('b', 'true')]);
  expect(compileProject({ stages: [ge(), checks, commit('tasks', 'write:evaluator')] }).errors).toEqual([]);
});

test('an autoresearch with no limit asks after 20 rounds', () => {
  const stage = {
    name: 'tune',
    type: 'autoresearch',
    artifact: 'a.md',
    ground_truth: 'a.md',
    output: 'b.md',
    adjuster: role,
    executor: role,
    evaluator: role,
  };
  const { program } = compileProject({ stages: [stage] }, { files: { 'a.md': 'a' } });
  const { open } = simulate(
    program,
    ({ stage: name, reason }) => !reason && (name === 'tune:evaluator' ? 'fail' : 'pass'),
  );
  expect(open).toMatchObject([{ id: 'tune#1/rounds#1/evaluator#20/iterations#1' }]);
});

test('going on past a failure waives the items that never finished', () => {
  const stages = [
    { name: 'e', type: 'for_each', items: ['x', 'y', 'z'], stages: [command('a', 'x')], on: { fail: 'next' } },
  ];
  const { program, itemsOf } = inspect({ stages });
  const respond = (call) =>
    call.id.endsWith('/items') ? { outcome: 'pass', items: itemsOf(call) } : call.id.includes('[2]') ? 'fail' : 'pass';
  expect(simulate(program, respond)).toMatchObject({ status: 'passed', waivers: ['e#1[2]/a#1', 'e#1[3]'] });
});
