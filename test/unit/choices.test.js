// What a pipeline leaves to the run: which agent, which command, how many at once, and which checks.
import { spawnSync } from 'node:child_process';
import { allOf } from '../../src/program/scripts.ts';
import { valueAt } from '../../src/templates/render.ts';
import { settleSpec } from '../../src/templates/settle.ts';
import { compileProject } from '../support/compile.js';

const FILES = {
  'agents/java.md': '---\nmodel: strong\n---\nYou write Java.',
  'agents/plain.md': '---\nmodel: haiku\nskills: [lint]\n---\nYou write.',
  'agents/reader.md': '---\ntools: Read\n---\nYou read.',
};
const compile = (stages, options) =>
  compileProject({ variables: { stack: 'x', n: '2' }, stages }, { files: FILES, ...options });
const forEach = (items, stage, more) => ({
  name: 'each',
  type: 'for_each',
  items,
  stages: [{ name: 'do', ...stage }],
  ...more,
});
const verify = { type: 'command', run_from: 'item.verify' };

test.each([
  ['Java ', { agent: 'java', model: 'opus', skills: [] }],
  ['go', { agent: 'worker', model: undefined }],
  ['constructor', { agent: 'plain', model: 'haiku', skills: ['lint'] }],
])('the value "%s" picks %j', (stack, expected) => {
  const agent = { by: 'stack', cases: { java: 'java', go: ['gopher', 'worker'] }, default: 'plain' };
  const spec = JSON.parse(JSON.stringify(compile([{ name: 'build', agent }], { variables: { stack } }).spec(0)));
  expect(settleSpec(spec, { var: { stack } })).toMatchObject(expected);
});

test.each([
  [[{ name: 'a', agent: { by: 'stack', cases: { java: 'jva' }, default: 'plain' } }], /no agent "jva"/],
  [[{ name: 'a', agent: { by: 'stack', cases: { java: 'java' } } }], /"default" needs a value/],
  [[{ name: 'a', agent: { cases: { java: 'java' }, default: 'plain' } }], /both "by" and "cases"/],
  [[{ name: 'a', agent: { by: 'stacks', cases: { java: 'java' }, default: 'plain' } }], /Did you mean "stack"/],
  [
    [{ name: 'a', agent: { by: 'stack', cases: { java: 'reader' }, default: 'plain' } }],
    /Only one of "reader" and "plain" can edit/,
  ],
  [[{ name: 'a', agent: ['lost', 'gone'] }], /no agent "gone"/],
  [
    [{ name: 'plan', agent: 'worker', outputs: ['tasks'] }, forEach('plan.tasks', verify)],
    /Only what you wrote is run/,
  ],
  [
    [{ name: 'plan', type: 'read_plan', file: 'pipeline.yaml' }, forEach('plan.tasks', verify)],
    /Only what you wrote is run/,
  ],
  [
    [
      { name: 'plan', type: 'read_plan', file: 'p.md', committed: true },
      forEach('plan.tasks', { ...verify, run_from: 'item.text' }),
    ],
    /Only what you wrote/,
  ],
  [
    [
      { name: 'a', agent: 'worker' },
      { name: 'plan', type: 'read_plan', file: '{a.summary}', committed: true },
    ],
    /read at launch/,
  ],
  [[forEach([1], { agent: 'worker' }, { concurrency: '{stack}' })], /whole number from 1 to 256/],
  [
    [
      { name: 'a', agent: 'worker' },
      { name: 'm', type: 'merge_findings', from: 'a' },
    ],
    /"a" has no output "findings"/,
  ],
])('%j is refused', (stages, error) => {
  expect(compile(stages).errors).toEqual([expect.stringMatching(error)]);
});

test("a command may come from the file's own items, and their number at once from a variable", () => {
  const { errors, program } = compile([forEach([{ verify: 'true' }], verify, { concurrency: '{n}' })], {
    variables: { n: '7' },
  });
  expect([errors, program.main.stages[0].node.concurrency]).toEqual([[], 7]);
});

test('an empty command is an error, and not a pass', () => {
  const spec = { kind: 'command', scriptFrom: [{ path: ['item', 'verify'] }] };
  expect(() => settleSpec(spec, { item: { verify: ' ' } })).toThrow(/no command/);
});

test("an included pipeline's outputs are checked", () => {
  const files = { 'part.yaml': { stages: [{ name: 'inner', agent: 'worker' }] } };
  const errorsOf = (task) =>
    compile(
      [
        { name: 'part', type: 'pipeline', file: 'part.yaml' },
        { name: 'a', agent: 'worker', task },
      ],
      { files },
    ).errors;
  expect(['{part.inner.summary}', '{part.iner.summary}', '{part.inner.sumary}'].map(errorsOf)).toEqual([
    [],
    [expect.stringContaining('Did you mean "part.inner"')],
    [expect.stringContaining('Did you mean "summary"')],
  ]);
});

test('a star gathers what the entries of a list have', () => {
  const items = [{ build: { gaps: ['a', 'b'] } }, {}, { build: { gaps: 'c' } }, { build: { gaps: '' } }];
  expect(valueAt({ items }, ['items', '*', 'build', 'gaps'])).toEqual(['a', 'b', 'c']);
});

test('all the checks run, each as it would alone, and any that fails is named', () => {
  const checks = {
    lines: 'false\necho unreached',
    moves: "cd / && echo 'it''s' $0 >/dev/null; exit 0",
    node: `#!${process.execPath}\nconsole.log(process.cwd() === '/' ? 'moved' : 'stayed'); process.exit(3)`,
  };
  const { status, stdout } = spawnSync('sh', ['-ec', allOf(checks)], { encoding: 'utf8' });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/stayed\n== Failed: lines \(false\), node \(/)]);
  expect(stdout).not.toContain('unreached');
  expect(spawnSync('sh', ['-ec', allOf({ one: 'true', two: checks.moves })]).status).toBe(0);
});

describe("a gate's timeout", () => {
  const errorsOf = (more, loops) =>
    compileProject({
      loops,
      stages: [
        { name: 'build', agent: 'worker' },
        { name: 'ship', type: 'human_gate', timeout: '1h', ...more },
        { name: 'last', agent: 'worker' },
      ],
    }).errors;
  const again = { on: { reject: { goto: 'build', loop: 'again' } } };

  test.each([[{}], [again], [{ choices: ['approve', 'later'], on_timeout: 'later' }]])('may be as in %j', (more) => {
    expect(errorsOf(more)).toEqual([]);
  });

  test.each(
    [
      [{ on_timeout: 'approve' }, /No timeout may advance/],
      [{ on: { reject: 'next' } }, /No timeout may advance/],
      [{ on: { reject: 'last' } }, /No timeout may advance/],
      [{ on: { reject: { ...again.on.reject, skip: ['ship'] } } }, /No timeout may advance/],
      [again, /No timeout may advance/, { again: { exhausted: 'continue' } }],
      [{ on: { reject: 'build' } }, /A jump back needs a limit/],
      [{ choices: ['approve', 'later'] }, /must be one of the gate's choices/],
    ].map(([more, error, loops]) => [more, error, loops]),
  )('may not be as in %j', (more, error, loops) => {
    expect(errorsOf(more, loops)).toEqual([expect.stringMatching(error)]);
  });
});
