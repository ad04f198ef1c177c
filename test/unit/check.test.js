import fc from 'fast-check';
import { compileProject } from '../support/compile.js';
import { agent, command, gate } from '../support/world.js';

const errorsOf = (pipeline, options) =>
  compileProject(Array.isArray(pipeline) ? { stages: pipeline } : pipeline, options).errors;
const step = (name, more) => command(name, 'true', more);

test('every error is reported at once, with its line and the likely fix', () => {
  const pipeline = `name: fix
efort: high
loops: { repair: 2 }
variables: { topic: x }
stages:
  - name: implement
    agent: wroker
    task: "{topci} {test.stdot}"
    human_reveiw: true
  - name: test
    type: command
    run: npm test
    timeout: soon
    on:
      fial: { goto: implment, loop: repiar }
      pass: { gto: end }
  - name: ship
    type: human-gate
`;
  expect(errorsOf(pipeline)).toEqual([
    'pipeline.yaml:2 "efort" is not a key here. Did you mean "effort"?',
    'pipeline.yaml:7 There is no agent "wroker". Did you mean "worker"?',
    'pipeline.yaml:8 "topci" is not a variable or an output. Did you mean "topic"?',
    'pipeline.yaml:8 "test" has no output "stdot". Did you mean "stdout"?',
    expect.stringContaining('pipeline.yaml:9 "human_reveiw" is not a key here.'),
    'pipeline.yaml:13 Write a duration, such as 90s, 20m or 2h.',
    'pipeline.yaml:15 "fial" is never the outcome here. Did you mean "fail"?',
    'pipeline.yaml:15 "implment" is not a stage. Did you mean "implement"?',
    'pipeline.yaml:15 "repiar" is not a declared loop. Did you mean "repair"?',
    'pipeline.yaml:16 "goto" needs a value.',
    'pipeline.yaml:16 "gto" is not a key here. Did you mean "goto"?',
    'pipeline.yaml:18 "human-gate" is not a stage type. Did you mean "human_gate"?',
  ]);
});

const back = (goto, more) => ({ on: { fail: { goto, ...more } } });
const VERDICT_FIELD = { properties: { verdict: { enum: ['ok', 'failed'] } } };
const withOutcome = (outcome) => ({ properties: { outcome } });

test.each([
  ['needs "stages"', ''],
  ['needs "stages"', { stages: [] }],
  ['must be a list', { stages: { a: 'b' } }],
  ['is a map of keys', ['build']],
  ['needs a "name"', [{ agent: 'worker' }]],
  ['A name has up to 64', [step('../up')]],
  ['already a stage called', [step('a'), step('A')]],
  ['Add "type: command"', [{ name: 'a', run: 'true' }]],
  ['needs an "agent"', [{ name: 'a', task: 'x' }]],
  ['one of "run", "check" and "run_from"', [{ name: 'a', type: 'command' }]],
  ['no check "test"', [{ name: 'a', type: 'command', check: 'test' }]],
  ['not valid sh', [command('a', 'if true; then echo')]],
  ['only letters, digits and "_"', [step('a', { env: { 'A-B': 'x' } })]],
  ['already has "stdout"', [step('a', { outputs: ['stdout'] })]],
  ['Write true or false', [step('a', { retry: 'maybe' })]],
  ['A jump back needs a limit', [step('a'), step('b', back('a'))]],
  ['A jump back needs a limit', [step('a', back('a'))]],
  ['go round for ever', [step('a', back('a', { loop: 'x', renew: 'x' }))]],
  [
    'go round for ever',
    [step('a', { on: { pass: { goto: 'next', renew: 'x' } } }), step('b', back('a', { loop: 'x' }))],
  ],
  ['is not a loop', [step('a', back('end', { renew: 'x' }))]],
  ['is a post stage', [step('a', back('b')), step('b', { post: true })]],
  ['post stage has no routes', [step('a'), step('b', { post: true, ...back('end') })]],
  ['nothing to run', [step('a', { post: true })]],
  ['both a stage and a keyword', [step('a', back('end')), step('end')]],
  ['Only an agent has a conversation', [step('a', back('a', { loop: 'x', conversation: 'continue' }))]],
  ['Write a whole number', { loops: { x: -1 }, stages: [step('a')] }],
  [
    'needs a route under "on"',
    { loops: { x: { choices: ['shrink'] } }, stages: [step('a', back('a', { loop: 'x' }))] },
  ],
  ['always fails the run', { loops: { x: { on: { abort: 'next' } } }, stages: [step('a', back('a', { loop: 'x' }))] }],
  ['lets the run go on', [agent('a', { verdicts: { approved: 'YES' } })]],
  ['lets the run go on', [gate('a', { choices: ['yes', 'no'] })]],
  ['cannot be told from', [agent('a', { verdicts: { pass: 'OK', fail: '**ok**' } })]],
  ['not both', [agent('a', { verdicts: { pass: 'OK' }, schema: {} })]],
  ['not a valid JSON Schema', [agent('a', { schema: { properties: { a: { type: 'text' } } } })]],
  ['must list its values', [agent('a', { schema: withOutcome({ type: 'string' }) })]],
  ['"revise" is never the outcome', [agent('a', { schema: withOutcome({ enum: ['pass'] }), on: { revise: 'end' } })]],
  ['Did you mean "properties"', [agent('a', { schema: { propertes: {} } })]],
  ['goes under "properties"', [agent('a', { schema: { outcome: { enum: ['pass'] } } })]],
  ['must list its values', [agent('a', { schema: { required: ['outcome'] } })]],
  ['Rename "Outcome"', [agent('a', { schema: { properties: { Outcome: { enum: ['pass'] } } } })]],
  ['Plain sh has no [[', [command('a', 'if [[ -f f ]]; then exit 1; fi')]],
  ['no-break space', [command('a', 'npm\u00A0test')]],
  ['no-break space', [command('a', '#!/bin/bash\necho "a" &&\u00A0make')]],
  ['before tee would pass', [command('a', 'echo start; npm test 2>&1 | tee log')]],
  ['no tools, or all', [agent('a', { allowed_tools: [] })]],
  ['would pass whatever "verdict" says', [agent('a', { schema: VERDICT_FIELD })]],
  ['is not a template', [step('a'), step('b', { when: 'a.stdout == {task}' })]],
  ['above zero', { budget_usd: 0, stages: [step('a')] }],
  ['can reset its files', [step('a', back('a', { loop: 'x', reset: true }))]],
  ['"tset" is not a stage. Did you mean "test"', [step('test'), { name: 'c', type: 'commit', requires: ['tset'] }]],
  ['does not come before', [{ name: 'c', type: 'commit', requires: ['test'] }, step('test')]],
  ['needs a "commit" stage', [{ name: 'p', type: 'pr' }]],
  ['has no scope', [agent('a', { read_only: true, scope: 'src' })]],
  [
    '"look" is read-only, and would be blamed for what "edit" changes',
    [{ parallel: [agent('look', { read_only: true }), step('edit')] }],
  ],
  ['"b" has a scope', [{ parallel: [agent('a'), agent('b', { scope: 'src' })] }]],
  [
    'put its output under',
    [{ parallel: [agent('a', { read_only: true, output: 'a.md' }), agent('b', { read_only: true })] }],
  ],
  ['cannot run beside others', [{ parallel: [step('a'), { name: 'c', type: 'commit' }] }]],
  ['has not run yet', [{ parallel: [step('a'), agent('b', { task: '{a.stdout}' })] }]],
  ['is in another list', [step('a'), { name: 'g', type: 'group', stages: [step('b', back('a', { loop: 'x' }))] }]],
  [
    'nest 16 deep',
    [
      Array.from({ length: 17 }).reduce(
        (inner, _, i) => ({ name: `g${i}`, type: 'group', stages: [inner] }),
        step('a'),
      ),
    ],
  ],
  ['has no field "nope"', [agent('a', { schema: withOutcome({ const: 'pass' }), outputs: { x: '/nope' } })]],
  ['There is no x.json', [agent('a', { schema: 'x.json' })]],
  ['Did you mean "Write"', [agent('a', { allowed_tools: ['Wirte'] })]],
  ['Did you mean "allowed_tools"', [agent('a', { tools: ['Read'] })]],
  ['has no operation', [agent('a', { operation: 'draft' })]],
  ['is not allowed here', [agent('a', { effort: 'huge' })]],
  ['task.md does not exist', [agent('a', { task: undefined, task_file: 'task.md' })]],
  ['no earlier stage can create it', [agent('a', { inputs: ['spec.md'] })]],
  ['under .claude', [agent('a', { output: '.claude/rules/new.md' })]],
  ['"id" is not a variable', [agent('a', { output: 'out/{id}.md' })]],
  ['"nothing" is not a variable', [agent('a', { task: '{{nothing}}' })]],
  ['Did you mean "build.stdout"', [step('build'), agent('a', { task: '{biuld.stdout}' })]],
  ['has not run yet', [agent('a', { task: '{b.stdout}' }), step('b')]],
  ['has no {{/if}}', [agent('a', { task: '{{#if iteration}}' })]],
  ['no rules.block.md', [agent('a', { task: '{{block:rules}}' })]],
  ['by way of itself', { variables: { a: '{b}', b: '{a}' }, stages: [agent('s', { task: '{a}' })] }],
  ['"topic" needs a value', { variables: { topic: null }, stages: [step('a')] }],
  ['"task" needs a value', [agent('a', { task: '{task}' })]],
  ['Write a condition as', [step('a'), step('b', { when: 'a.status == passed or a.status == failed' })]],
  ['never "pased". Did you mean "passed"', [step('a'), step('b', { when: 'a.status == pased' })]],
  ['"mode" is not a variable', [step('b', { when: 'mode == fast' })]],
  ["not one of the gate's choices", [gate('a', { headless: 'yes' })]],
  ['Put it in quotes', 'stages:\n  - name: a\n    agent: worker\n    task: {task}\n'],
  ['put it in quotes', 'stages:\n  - name: a\n    agent: worker\n    task: Fix this: now\n'],
  ['start it with "#"', 'My pipeline\nstages: []\n'],
  ['more than one YAML document', 'stages: []\n---\nstages: []\n'],
  ['Map keys must be unique', 'stages:\n  - { name: a, type: human_gate, name: b }\n'],
  ['used inside itself', 'stages: &a [*a]\n'],
  ['is not UTF-8 text', Buffer.from('\uFEFFstages: []', 'utf16le')],
])('says: %s', (message, pipeline) => {
  expect(errorsOf(pipeline)).toEqual([expect.stringContaining(message)]);
});

test.each([
  command('a', `echo "a\u00A0b" 'c\u00A0| tee [[ d' # e\u00A0f\ncat <<END\ng\u00A0h\nEND`),
  command('a', '#!/usr/bin/env python3\n# \u00A0'),
  command('a', 'echo "$A" | tee log'),
  command('a', '#!/bin/bash\nset -o pipefail\nmake | tee log'),
  agent('a', { schema: VERDICT_FIELD, outputs: ['verdict'] }),
])('what only looks like a mistake is accepted: %j', (stage) => {
  expect(compileProject({ stages: [stage] })).toMatchObject({ errors: [], warnings: [] });
});

test('a headless run needs an answer for each gate, and one that cannot go round for ever', () => {
  const stages = [
    gate('pick', { choices: ['a'], on: { a: 'next' } }),
    gate('again', { headless: 'reject', on: { reject: 'pick' } }),
  ];
  expect(errorsOf(stages)).toEqual([]);
  expect(errorsOf(stages, { headless: true })).toEqual([
    expect.stringContaining('cannot answer this gate'),
    expect.stringContaining('needs a limit'),
  ]);
});

test('errors in the configuration, an agent file and a scenario name their own files', () => {
  const files = {
    'gatewalk.yaml': 'chekcs: {}',
    'agents/worker.md': '---\nname: w\ntools: Raed\n---\n',
    'play.yaml': 'stages:\n  b: Done.',
  };
  expect(errorsOf([agent('a')], { files, scenario: 'play.yaml' }).map((error) => error.split(' ')[0])).toEqual([
    'gatewalk.yaml:1',
    'agents/worker.md:3',
    'play.yaml:1',
    'play.yaml:2',
  ]);
});

test('route words may be in any letter case', () => {
  expect(compileProject({ stages: [step('a', { on: { Fail: 'End' } })] }).program.main.stages[0].on).toEqual({
    fail: { goto: 'end' },
  });
});

test.each([
  ['no check "tset"', { checks: { test: 'true' }, guards: { before_finish: ['tset'] } }],
  ['not a regular expression', { guards: { deny_commands: [{ pattern: '(' }] } }],
  ['either "check" or "run"', { guards: { after_edit: [{ files: '*.py' }] } }],
  ['Only {id}', { commit: { branch: 'x/{name}' } }],
  ['a pattern with {subject}', { commit: { style: 'fancy' } }],
  ['A trailer is one line', { commit: { trailers: ['no colon'] } }],
])('says of the configuration: %s', (message, config) => {
  expect(errorsOf([step('a')], { files: { 'gatewalk.yaml': config } })).toEqual([expect.stringContaining(message)]);
});

test('a misspelt --var is an error, and what is only doubtful is a warning', () => {
  const pipeline = {
    variables: { depth: 1 },
    loops: { idle: 1 },
    stages: [command('a', 'echo {depth} ${depth}'), agent('b', { inputs: 'later.md' })],
  };
  expect(errorsOf(pipeline, { variables: { depht: '2' } })).toEqual([expect.stringContaining('Did you mean "depth"')]);
  const { errors, warnings } = compileProject(pipeline, { variables: { spare: '' } });
  expect([errors, warnings.map((warning) => /--var spare|"idle"|never templated|later\.md/.exec(warning)[0])]).toEqual([
    [],
    ['--var spare', '"idle"', 'never templated', 'later.md'],
  ]);
});

test('nested loops, later stages inside a loop, and files that an earlier stage names are all accepted', () => {
  const stages = [
    agent('plan', { task: '{review.summary}', output: '{artifact_dir}/plan.md' }),
    agent('build', { task: undefined, task_file: '{artifact_dir}/plan.md' }),
    step('test', back('build', { loop: 'inner' })),
    step('review', back('plan', { loop: 'outer', renew: 'inner' })),
  ];
  expect(compileProject({ stages })).toMatchObject({ errors: [], warnings: [] });
});

describe('a file as it is saved', () => {
  const CLEAN =
    'name: fix\nstages:\n  - name: test\n    type: command\n    run: |\n      echo one\n      echo two\n    env: { V: "1.10", W: "true" }\n    retry: false\n';
  const compiled = (text) => ((result) => [result.errors, result.program?.main])(compileProject(text));

  test.each([
    ['CRLF and a BOM', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    ['a title, a marker and blank lines', `# Fix\n\n---\n${CLEAN}\n\n`],
    [
      'other letter case',
      CLEAN.replace('stages', 'Stages').replace('type: command', 'Type: Command').replace('false', 'No'),
    ],
    ['bare numbers and booleans', CLEAN.replaceAll('"', '')],
    [
      'notes, empty keys and anchors',
      `x-base: &base { type: command }\n${CLEAN.replace('type: command', '<<: *base\n    description: Tests.\n    when:')}`,
    ],
  ])('with %s compiles the same', (_, text) => {
    expect(compiled(text)).toEqual(compiled(CLEAN));
    expect(compiled(text)[0]).toEqual([]);
  });
});

describe('past a limit, it refuses', () => {
  const doubling = (make) => Array.from({ length: 30 }, (_, i) => make(i));

  test.each([
    ['2000 stages at most', { stages: Array.from({ length: 2001 }, (_, i) => step(`s${i}`)) }],
    ['larger than the limit of 8 MB', `#${'x'.repeat(9e6)}`],
    ['alias', `x-0: &a0 [x]\n${doubling((i) => `x-${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n')}\nstages: *a30`],
    ['nests too deeply', `stages: ${'['.repeat(20_000)}${']'.repeat(20_000)}`],
    [
      'expands to more than 8 MB',
      {
        variables: Object.fromEntries([['v30', 'x'], ...doubling((i) => [`v${i}`, `{v${i + 1}}{v${i + 1}}`])]),
        stages: [agent('a', { task: '{v0}' })],
      },
    ],
  ])('%s', (message, pipeline) => {
    expect(errorsOf(pipeline)[0]).toContain(message);
  });
});

test('no value anywhere makes it throw, or passes in silence without a program', () => {
  const keys = [
    'name',
    'type',
    'agent',
    'run',
    'on',
    'when',
    'env',
    'outputs',
    'verdicts',
    'schema',
    'choices',
    'variables',
    'inputs',
    'task',
    'goto',
    'fail',
    'max',
  ];
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', 'worker', 'command', 'human_gate', '{a.b}', '', null, 1, true),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 4 }),
    ),
  }));
  const stage = fc.tuple(
    fc.constantFrom(agent('a'), step('b'), gate('c')),
    fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 3 }),
  );
  const property = fc.property(fc.array(stage, { maxLength: 3 }), value, (parts, loops) => {
    const { program, errors } = compileProject({ loops, stages: parts.map(([base, more]) => ({ ...base, ...more })) });
    expect(program?.main.stages.length ?? errors.length > 0).toBe(program ? parts.length : true);
  });
  fc.assert(property, { seed: 1, numRuns: 250 });
});

test.each(['# Mine\n\n<!-- append -->\nMore.', '<!-- apend -->\nMore.'])(
  '%j does not silently replace a shipped agent',
  (text) => {
    const errors = errorsOf([{ name: 'plan', agent: 'planner', task: 'x' }], {
      files: { '.claude/agents/planner.md': text },
    });
    expect(errors).toEqual([expect.stringContaining('start with <!-- append -->')]);
  },
);

test('a field that no written item has is an error, unless it has a default', () => {
  const each = (task) => [{ name: 'e', type: 'for_each', items: [{ title: 'a' }, {}], stages: [agent('a', { task })] }];
  expect(errorsOf(each('{item.titel}'))).toEqual([expect.stringContaining('Did you mean "title"?')]);
  expect(errorsOf(each('{item.title} {{item.note|none}}'))).toEqual([]);
});

test('a no-break space that breaks the YAML is named', () => {
  expect(errorsOf('stages:\u00A0\n  - name: a\n    type: human_gate\n')[0]).toContain('no-break space');
});
