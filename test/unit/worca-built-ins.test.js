import { stagesOf } from '../../src/program/program.ts';
import { compileProject } from '../support/compile.js';
import { simulate } from '../support/simulate.js';

const FILES = {
  'gatewalk.yaml': { checks: { test: 'true' } },
  '.claude/agents/judge.md': 'You judge.',
  '.claude/schemas/judge.json': JSON.stringify({ properties: { outcome: { enum: ['success', 'rework'] } } }),
};
const GRANTS = { dispatch: { tools: { per_agent_allow: { judge: ['*'] } } } };
const flowOf = (...stages) => ({
  flow: { version: 1, stages: stages.map((each) => (each.name ? each : { name: each })) },
});
const compile = (worca, variables, files) =>
  compileProject(JSON.stringify({ worca: { governance: GRANTS, ...worca } }, null, 2), {
    file: '.claude/settings.json',
    variables: { task: 'Add it', ...variables },
    files: { ...FILES, ...files },
  });
const PLAN = { plan: 'gatewalk.yaml' };
const TEST = { name: 'test', on: { test_failure: { goto: 'implement', loop: 'implement_test' } } };
const off = (...names) => ({ stages: Object.fromEntries(names.map((name) => [name, { enabled: false }])) });
const topLevel = ({ main, post }) =>
  [...main.stages, ...post.stages]
    .filter(({ internal }) => !internal)
    .map(({ name }) => name)
    .join(' ');

test.each([
  [{}, {}, 'preflight plan coordinate implement test review pr-commit pr'],
  [
    { stages: { plan_review: { enabled: true }, learn: { enabled: true } } },
    {},
    'preflight plan plan_review coordinate implement test review pr-commit pr learn',
  ],
  [off('preflight', 'coordinate', 'test', 'review', 'pr'), {}, 'plan implement'],
  [off('plan'), PLAN, 'preflight coordinate implement test review pr-commit pr'],
  [off('plan', 'coordinate', 'implement', 'pr'), {}, 'preflight test review'],
  [
    { stages: { pr: { defer: true } }, milestones: { pr_approval: true } },
    {},
    'preflight plan coordinate implement test review pr-approval pr-commit',
  ],
  [
    flowOf('plan', { name: 'implement', on: { next_bead: { goto: 'implement', loop: 'bead_iteration' } } }, 'judge'),
    {},
    'plan implement judge',
  ],
  [flowOf({ name: 'judge', on: { rework: { goto: 'pr' } } }, 'pr'), {}, 'judge pr-commit pr'],
])('the settings %j run what they say', (worca, variables, stages) => {
  const { errors, warnings, program } = compile(worca, variables);
  expect([errors, warnings, topLevel(program)]).toEqual([[], [], stages]);
});

test.each([
  [off('plan'), /"plan" needs a value. Give it with --plan FILE/],
  [
    flowOf({ name: 'test', on: { test_failur: { goto: 'test', loop: 'x' } } }),
    /settings.json:\d+ .*Did you mean "test_failure"/,
  ],
  [flowOf('plan', { name: 'implement', on: { next_bead: { goto: 'judge' } } }, 'judge'), /cannot lead elsewhere/],
  [flowOf({ name: 'pr', agent: 'judge' }), /The engine does the work of "pr"/],
  [
    flowOf('plan', 'implement', { name: 'test', on: { test_failure: { goto: 'implement' } } }),
    /settings.json:\d+ A jump back needs a limit/,
  ],
])('%j is refused', (worca, error) => {
  expect(compile(worca).errors).toEqual([expect.stringMatching(error)]);
});

test('a flow works in a worktree only if it ends in a pull request', () => {
  expect([{}, off('pr')].map((worca) => compile(worca).context.workspace)).toEqual(['worktree', 'in_place']);
});

test('with no coordinator, the implementer makes one pass', () => {
  const names = stagesOf(compile(off('coordinate')).program).map(({ name }) => name);
  expect(names.filter((name) => /task|pass/.test(name))).toEqual(['one-pass']);
});

test('with no transition, failing tests go on as waived, and the limits are those of the settings', () => {
  expect(simulate(compile(flowOf('test', 'judge')).program, { test: 'fail' })).toMatchObject({
    status: 'passed',
    waivers: ['test#1'],
  });
  const { open, path } = simulate(
    compile({ ...flowOf('plan', 'implement', TEST), loops: { implement_test: 1 } }).program,
    { test: 'fail' },
  );
  expect([path.filter((id) => id.startsWith('test')), open[0].id]).toEqual([
    ['test#1', 'test#2'],
    'test#2/implement_test#1',
  ]);
});

test('a commit that a later stage has made stale is tested again, without that stage', () => {
  const { program } = compile(flowOf('plan', 'implement', TEST, 'judge', 'pr'));
  const { path } = simulate(program, { 'pr-commit#1': 'stale' });
  expect(path.slice(path.indexOf('pr-commit#1'), -2)).toEqual(['pr-commit#1', 'test#2', 'pr-commit#2']);
});

test("a built-in stage has the library's prompt under the project's overlay, or another agent if it names one", () => {
  const files = {
    '.claude/agents/reviewer.md': '<!-- append -->\nMind the tenants.',
    '.claude/worca/agents/core/reviewer.md': 'Call bd.',
  };
  expect(compile(flowOf('review'), {}, files).spec(0).role.join('')).toMatch(
    /^You review a change[^]*Mind the tenants.$/,
  );
  expect(compile(flowOf({ name: 'review', agent: 'judge' })).spec(0)).toMatchObject({
    role: ['You judge.'],
    readOnly: true,
  });
});

test('a condition may name a built-in stage that the flow leaves out', () => {
  const says = (text) => compile(flowOf('judge'), {}, { '.claude/agents/judge.md': text }).errors;
  expect([says('{{#if stages.plan.approach}}x{{/if}}'), says('{{stages.plan.approach}}')]).toEqual([
    [],
    [expect.stringContaining('not a stage of the flow')],
  ]);
});
