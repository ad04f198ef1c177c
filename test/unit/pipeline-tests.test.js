import { readdirSync } from 'node:fs';
import { checkPipelines } from '../../src/runs/check.ts';
import { testPipelines } from '../../src/runs/testing/index.ts';
import { inScratch } from '../support/in-scratch.js';

const REVIEWED = `
loops: { repair: 1 }
stages:
  - { name: build, agent: worker, output: out.md }
  - { name: test, type: command, run: touch ran, on: { fail: { goto: build, loop: repair } } }
  - { name: review, agent: worker, verdicts: { pass: GOOD WORK, fail: BAD WORK } }
  - { name: ship, type: human_gate }
`;

/** The case starts on line 3. */
const run = (pipeline, text, more) =>
  inScratch(
    { 'pipelines/p.yaml': pipeline, 'pipelines/deep/p.test.yaml': `pipeline: ../p.yaml\ncases:\n  - ${text}`, ...more },
    async (dir) => {
      const before = readdirSync(dir, { recursive: true });
      const [{ problems, cases }] = await testPipelines([], dir);
      expect(readdirSync(dir, { recursive: true })).toEqual(before);
      return { problems: problems.map(({ line, message }) => `${line} ${message}`), ...cases[0] };
    },
  );

test('the routes and choices that no case takes are named', async () => {
  const tests =
    'pipeline: p\ncases: [{ stages: { test: fail, test/repair: waive, review: GOOD WORK, ship: approve } }]';
  const [{ untaken }] = await inScratch({ 'pipelines/p.yaml': REVIEWED, 'pipelines/p.test.yaml': tests }, (dir) =>
    testPipelines([], dir),
  );
  expect(untaken).toEqual(['*/repair: retry', '*/repair: abort', 'ship: reject']);
});

test.each([
  [
    'loop',
    'stages: [{ name: fix, agent: worker, skip_first: true }, { name: tidy, agent: worker, skip_first: true }, { name: executor, agent: worker }]',
    'fix',
    'tidy',
  ],
  [
    'autoresearch',
    'artifact: a.md, ground_truth: a.md, output: b.md, adjuster: { agent: worker }, executor: { agent: worker }',
    'adjuster',
    'keep',
  ],
])(
  'a %s gives a rejection to the step that mends the work, and feedback from an earlier gate does not start that',
  async (type, keys, mender, next) => {
    const pipeline = `stages:
  - { name: start, type: human_gate, choices: [go], on: { go: next } }
  - { name: l, type: ${type}, max_iterations: 2, human_review: true, evaluator: { agent: worker }, ${keys} }`;
    const round = ['l:executor', 'l:evaluator', 'l:review'];
    const stages = {
      start: { choice: 'go', feedback: 'Go.' },
      'l:evaluator': '### Overall: PASS',
      'l:review': [{ choice: 'reject', feedback: 'Shorter.' }, 'approve'],
    };
    const path = ['start', ...(type === 'loop' ? [] : ['l:start']), ...round, `l:${mender}`, `l:${next}`, ...round];
    const text = JSON.stringify({ stages, expect: { path, prompts: { [`l:${mender}`]: 'Shorter.' } } });
    expect(await run(pipeline, text, { 'a.md': 'A' })).toMatchObject({ problems: [], failures: [], passed: true });
  },
);

test('a test file is not taken for a pipeline', async () => {
  const files = { 'pipelines/p.yaml': REVIEWED, 'pipelines/p.test.yaml': 'pipeline: p' };
  expect(await inScratch(files, (projectDir) => checkPipelines({ projectDir }))).toMatchObject([{ valid: true }]);
});

test('a failed expectation has its line, and expected against actual', async () => {
  const { passed, failures } = await run(
    REVIEWED,
    'stages: { review: GOOD WORK }\n    expect:\n      path: [build]\n      waivers: [test]\n      prompts: { build: absent }',
  );
  expect(passed).toBe(false);
  expect(failures).toMatchObject([
    { message: 'The result differs. "ship" has no answer.', expected: 'passed', actual: 'waiting' },
    { line: 5, expected: 'build', actual: 'build, test, review, ship' },
    { line: 6, expected: 'test', actual: 'none' },
    { line: 7, expected: 'absent', actual: expect.stringContaining('You work.') },
  ]);
});

test.each([
  [
    'an agent with verdicts needs a reply',
    'expect: { result: waiting }',
    3,
    '"review" has verdicts, so it needs a reply',
  ],
  [
    'an unused reply fails',
    'stages:\n      ship: approve\n      review:\n      - GOOD WORK\n      - BAD WORK',
    7,
    'never used',
  ],
  ['verdicts are read by the real rules', 'stages: { review: "> GOOD WORK" }', 3, 'has no verdict line'],
  ['an agent with no verdicts cannot be told to fail', 'stages: { build: fail }', 3, 'would not fail it'],
  ['a result needs a schema', 'stages: { build: { result: { a: 1 } } }', 3, 'no schema'],
  ['an empty output is not written', 'stages: { build: { output: "" } }', 3, 'was not written by this step'],
])('%s', async (_, text, line, message) => {
  expect(await run(REVIEWED, text)).toMatchObject({
    passed: false,
    failures: [{ line, message: expect.stringContaining(message) }],
  });
});

test.each([
  ['stages: { reveiw: GOOD WORK }', 'Did you mean "review"?'],
  ['stages: { ship: aprove }', 'Did you mean "approve"?'],
  ['stages: { ship: { feedback: No } }', 'needs a "choice"'],
  ['stages: { test: { exit: 1 } }', '"exit" is not a key here'],
  ['stages: { test: passed }', '"passed" is not allowed here'],
  ['expect: { path: [biuld] }', 'Did you mean "build"?'],
  ['expect: { prompts: { test: x } }', '"test" is not a step'],
  ['expcet: {}', 'Did you mean "expect"?'],
])('a file with %s is invalid', async (text, message) => {
  expect(await run(REVIEWED, text)).toEqual({ problems: [expect.stringMatching(/^3 /)] });
  expect((await run(REVIEWED, text)).problems[0]).toContain(message);
});

const PLANNED = `
workspace: worktree
stages:
  - name: plan
    agent: worker
    schema: { required: [tasks], properties: { tasks: { type: array } } }
  - { name: size, type: command, run: wc, outputs: [lines] }
  - { name: big, agent: worker, when: size.lines != 0 }
  - name: work
    type: for_each
    items: plan.tasks
    stages: [{ name: one, agent: worker, task: 'Do {{item.title}}' }]
  - { name: design, type: ge, generator: { agent: worker }, evaluator: { agent: worker }, contract: { deliverable: d.md, max_iterations: 2 } }
  - { name: release, type: pipeline, file: release.yaml }
  - { name: commit, type: commit, on: { stale: next } }
`;
const RELEASE = { 'pipelines/release.yaml': { stages: [{ name: 'build', type: 'command', run: 'make' }] } };

test('results and outputs decide items and conditions, in generated and included stages too', async () => {
  const text = `stages:
      plan: { result: { tasks: [{ title: A, files: [a] }, { title: B }] } }
      size: { outputs: { lines: 0 } }
      design:evaluator: ["Too thin.\\n\\n### Overall: FAIL", '### Overall: PASS']
      commit: stale
    expect: { waivers: [commit], prompts: { one#2: Do B, design:generator#2: Too thin. } }`;
  const round = ['design:generator', 'design:evaluator'];
  expect(await run(PLANNED, text, RELEASE)).toMatchObject({
    failures: [],
    path: ['plan', 'size', 'one', 'one', 'design:contract', ...round, ...round, 'release.build', 'commit'],
  });
});

test('a result is held to its schema', async () => {
  const { failures } = await run(PLANNED, 'stages: { plan: { result: { tasks: 3 } } }', RELEASE);
  expect(failures[0].message).toContain('result/tasks must be array');
});

test.each([
  ['may mend another file', "[Done., { output: '', write: { util.js: x } }]", true],
  ['must still do something', "[Done., { output: '' }]", false],
])('after its first iteration, a generator %s', async (_, plays, passed) => {
  const pipeline = `stages: [{ name: g, type: ge, generator: { agent: worker }, evaluator: { agent: worker }, contract: { deliverable: d.md, max_iterations: 2 } }]`;
  const text = `stages: { "g:generator": ${plays}, "g:evaluator": ['### Overall: FAIL', '### Overall: PASS'] }`;
  expect(await run(pipeline, text)).toMatchObject({ problems: [], passed });
});

test("a pipeline's variable can use a stage's, an output can be null, and an agent's name can have dots", async () => {
  const pipeline = `variables: { out: 'docs/{section}.md' }
stages:
  - { name: s, type: command, run: x, outputs: [found] }
  - { name: write, agent: net-4.8.writer, output: '{out}', variables: { section: intro }, when: s.found == null }`;
  const text = 'stages: { s: { outputs: { found: null } } }\n    expect: { prompts: { write: docs/intro.md } }';
  const files = { 'agents/net-4.8.writer.md': 'You write.' };
  expect(await run(pipeline, text, files)).toMatchObject({ failures: [], path: ['s', 'write'] });
});

test('a case can expect the waiver of a for-each that gave up items', async () => {
  const pipeline = `stages: [{ name: e, type: for_each, items: [x, y], on: { fail: next }, stages: [{ name: t, type: command, run: x }] }]`;
  expect(await run(pipeline, 'stages: { t: fail }\n    expect: { waivers: [t] }')).toMatchObject({
    failures: [],
    path: ['t'],
  });
});
