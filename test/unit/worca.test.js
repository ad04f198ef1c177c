import { render } from '../../src/templates/render.ts';
import { compileProject } from '../support/compile.js';
import { simulate } from '../support/simulate.js';

const json = (value) => JSON.stringify(value, null, 2);
const schemaOf = (...outcomes) =>
  json({
    type: 'object',
    properties: {
      outcome: { enum: outcomes },
      summary: { type: 'string' },
      bugs: { type: 'array', items: { properties: { file: { type: 'string' } } } },
      extra: { type: 'object' },
    },
  });
const FILES = {
  '.claude/agents/build.md': 'You build.',
  '.claude/agents/qa.md': 'You check.',
  '.claude/schemas/build.json': '{ "type": "object" }',
  '.claude/schemas/qa.json': schemaOf('success', 'rework', 'doubt', 'reject'),
};
const GRANTS = { dispatch: { tools: { per_agent_allow: { build: ['*'], qa: ['Read'] } } } };
const BUILD = { name: 'build' };
const REWORK = { rework: { goto: 'build', loop: 'again' } };
const qa = (more) => ({ name: 'qa', ...more });
const flowOf = (...stages) => ({ flow: { version: 1, stages } });
const BOTH = flowOf(BUILD, qa({ on: REWORK, outputs: { summary: '/summary', bugs: '/bugs' } }));
const says = (text) => ({ '.claude/agents/build.md': text });

const compileText = (text, files, options) =>
  compileProject(text, {
    file: '.claude/settings.json',
    variables: { task: 'Add it' },
    files: { ...FILES, ...files },
    ...options,
  });
const compileFlow = (worca, files, options) =>
  compileText(json({ permissions: { allow: [] }, worca: { governance: GRANTS, ...worca } }), files, options);

test.each(
  [
    [1, { flow: [] }, /"flow" must be|must be a map/],
    [2, { flow: { version: 2, stages: [BUILD] } }, /only version/],
    [2, { flow: { stages: [BUILD] } }, /needs "version"/],
    [3, { flow: { ...BOTH.flow, loops: {} } }, /"loops" is not a key/],
    [4, flowOf(), /at least one stage/],
    [4, flowOf(BUILD, 'qa'), /A stage is an object/],
    [5, flowOf({ ...BUILD, enabeld: false }), /Did you mean "enabled"/],
    [6, flowOf(BUILD, { agent: 'qa' }), /needs a "name"/],
    [6, flowOf(BUILD, { name: '' }), /cannot be empty/],
    [7, flowOf(BUILD, qa({ on: [] })), /"on" must be a map/],
    [7, flowOf(BUILD, qa({ on: { rework: 'build' } })), /"rework" must be a map/],
    [8, flowOf(BUILD, qa({ on: { rework: { ...REWORK.rework, max: 2 } } })), /"max" is not a key/],
    [9, flowOf(BUILD, qa({ on: { rework: { loop: 'again' } } })), /"goto" needs a value/],
    [10, flowOf(qa({ outputs: ['summary'] })), /"outputs" must be a map/],
    [11, flowOf(qa({ outputs: { '1st': '/summary' } })), /cannot start with a digit/],
    [12, flowOf(qa({ outputs: { summary: 'summary' } })), /JSON pointer/],
    [13, flowOf(BUILD, { ...BUILD, enabled: false }), /already a stage called "build"/],
    [14, flowOf(BUILD, { name: 'my-qa', agent: 'qa', schema: 'qa.json' }), /"my-qa" must start/],
    [15, flowOf(qa({ agent: 'my-qa' })), /"my-qa" must start/, { '.claude/agents/my-qa.md': 'Hi.' }],
    [16, flowOf(BUILD, qa({ post: true })), /cannot be a post stage/],
    [17, flowOf(BUILD, qa({ enabled: false, on: { rework: { goto: 'biuld' } } })), /Did you mean "build"/],
    [17, flowOf(qa({ on: { rework: { goto: 'end' } } })), /"end" is not a stage/],
    [18, flowOf(qa({ on: { rework: { goto: 'learn' } } }), { name: 'learn' }), /"learn" is a post stage/],
    [19, { ...BOTH, stages: { build: { enabled: false } } }, /"build" is disabled/],
    [20, flowOf(BUILD, qa({ on: { rework: { goto: 'build', loop: 'qa_iteration' } } })), /keeps "qa_iteration"/],
    [21, flowOf(qa({ on: { rework: { goto: 'qa' } } })), /A jump back needs a limit/],
    [22, flowOf(qa({ agent: 'worker' })), /no agent "worker". Write it as .claude\/agents\/worker.md/],
    [23, flowOf(qa({ schema: 'lost.json' })), /no lost.json in .claude\/schemas/],
    [24, BOTH, /^.claude\/schemas\/qa.json:1 /, { '.claude/schemas/qa.json': '{ "type": ' }],
    [25, flowOf({ name: 'audit', agent: 'qa', outputs: { a: '/a' } }), /no audit.json/],
    [26, flowOf(qa({ outputs: { summary: '/sumary' } })), /no field "sumary". Did you mean "summary"/],
    [26, flowOf(qa({ outputs: { file: '/bugs/0/path' } })), /no field "path"/],
    [27, flowOf({ ...BUILD, on: REWORK }), /needs outcomes/],
    [28, flowOf(BUILD, qa({ on: { rewrok: REWORK.rework } })), /never the outcome here. Did you mean "rework"/],
    [29, BOTH, /names no output/, says('{{stages.qa}}')],
    [30, BOTH, /^.claude\/agents\/build.md:2 "audit" is not a stage of the flow/, says('\n{{stages.audit.x|none}}')],
    [31, BOTH, /"qa" declares no output "extra"/, says('{{stages.qa.extra}}')],
    [
      31,
      BOTH,
      /^.claude\/agents\/deep.block.md:1 /,
      { ...says('{{block:deep}}'), '.claude/agents/deep.block.md': '{{stages.qa.x}}' },
    ],
    [32, flowOf(BUILD, qa({ outputs: { bugs: '/bugs' } })), /"qa" has not run yet/, says('{{stages.qa.bugs}}')],
  ].map(([rule, worca, error, files]) => ({ rule, worca, error, files })),
)('launch rule $rule: $error', ({ worca, error, files }) => {
  expect(compileFlow(worca, files).errors).toEqual([expect.stringMatching(error)]);
});

test.each([
  ['a pointer into a level with no fields', flowOf(qa({ outputs: { a: '/extra/a/b', file: '/bugs/0/file' } })), {}],
  ['a later stage that jumps back', BOTH, says('{{stages.qa.bugs}}')],
  [
    'a later stage under a condition or with a default',
    flowOf(BUILD, qa({ outputs: { bugs: '/bugs' } })),
    says('{{#if stages.qa.bugs}}Bugs{{/if}} {{stages.qa.bugs|none}}'),
  ],
  ['a disabled stage with no files', flowOf(BUILD, { name: 'lost', enabled: false, on: { x: { goto: 'build' } } }), {}],
  ['built-in stages that are off', flowOf(BUILD, { name: 'plan_review' }, { name: 'pr', enabled: false }), {}],
  ['limits and settings that mean nothing here', { ...BOTH, loops: { implement_test: 5 }, pricing: {}, fleet: {} }, {}],
  ["worca's own schemas", flowOf({ ...BUILD, schema: 'core.json' }), { '.claude/worca/schemas/core.json': '{}' }],
])('a flow may have %s', (_, worca, files) => {
  expect(compileFlow(worca, files)).toMatchObject({ errors: [], warnings: [] });
});

test.each([
  ['only disabled stages', flowOf({ ...BUILD, enabled: false }), /nothing to run/],
  ['a misspelt setting', { ...BOTH, budget: { max_cost_us: 1 } }, /Did you mean "max_cost_usd"/],
  ['a misspelt limit', { ...BOTH, loops: { agian: 1 } }, /Did you mean "agian"/],
])('%s gives one error', (_, worca, error) => {
  expect(compileFlow(worca).errors).toEqual([expect.stringMatching(error)]);
});

test('a comment is not JSON, and does not hide the key after it', () => {
  const text = json({ worca: { ...BOTH, budget: { max_cost_usd: 1 } } }).replace('"budget"', '// cap\n"budget"');
  const line = text.split('\n').findIndex((each) => each.includes('// cap')) + 1;
  expect(compileText(text).errors).toEqual([expect.stringContaining(`settings.json:${line} Invalid JSON`)]);
});

test('a value that is not JSON is reported on its line', () => {
  const { errors } = compileText('{\n  "worca": {\n    "loops": { "again": NaN },\n    "flow": {}\n  }\n}');
  expect(errors).toEqual([expect.stringContaining("settings.json:3 Invalid JSON: Unexpected token 'N'. ")]);
});

describe('routing', () => {
  const { program } = compileFlow({ ...BOTH, loops: { again: 2 } });

  test('a limit of 2 allows two jumps, and then asks', () => {
    const { path, open } = simulate(program, { qa: 'rework' });
    expect(path).toEqual(['build#1', 'qa#1', 'build#2', 'qa#2', 'build#3', 'qa#3']);
    expect(open).toMatchObject([{ node: { choices: ['retry', 'waive', 'abort'] } }]);
  });

  test.each([
    ['success', 'passed', 'pp'],
    ['doubt', 'passed', 'pw'],
    ['reject', 'failed', 'pf'],
  ])('on %s the run has %s', (outcome, status, stages) => {
    expect(simulate(program, { qa: outcome })).toMatchObject({
      status,
      stages,
    });
  });

  test('a transition comes before the meaning of reject', () => {
    const routed = compileFlow(flowOf(BUILD, qa({ on: { reject: REWORK.rework } })));
    expect(simulate(routed.program, { 'qa#1': 'reject', qa: 'success' }).path).toHaveLength(4);
  });
});

describe('prompts', () => {
  const values = { var: { task: 'Add it', team: 'core' }, run: { id: 'r1' }, iteration: 2 };
  const withOff = flowOf(BUILD, qa({ enabled: false, outputs: { bugs: '/bugs' } }), { name: 'test', enabled: false });

  test.each(
    [
      ['{{work_request}}, {{title}}, {{run_id}}, {{iteration}}, {{team}}', 'Add it, Add it, r1, 2, core'],
      ['{task} {work_request} ${{ secrets.TOKEN }}', '{task} {work_request} ${{ secrets.TOKEN }}'],
      ['[{{stages.qa.bugs}}{{stages.test.passed}}{{test_failures}}]', '[]'],
      ['{{#if has_guide}}{{guide_content|}}{{else}}None{{/if}}{{block:crg-reminder}} {{branch|main}}', 'None main'],
      ['[{{work_reqest}}]', '[]', /Did you mean "work_request"/],
      ['[{{qa.bugs}}]', '[]', /stages.STAGE.OUTPUT/],
      ['[{{plan_approach}}]', '[]', /"plan_approach" has no value/],
      ['[{{block:lost}}]', '[]', /no lost.block.md/],
    ].map(([text, role, ...warned]) => ({ text, role, warned })),
  )('$text', ({ text, role, warned }) => {
    const { spec, warnings } = compileFlow(withOff, says(text), {
      variables: text.includes('team') ? values.var : { task: 'x' },
    });
    expect(render(spec(0).role, values)).toBe(role);
    expect(warnings).toEqual(warned.map((warning) => expect.stringMatching(warning)));
  });

  test('the block is the task, over the core block, and without one the task is the run’s', () => {
    const { spec } = compileFlow(BOTH, {
      '.claude/worca/agents/core/qa.block.md': 'Check {{work_request}}.',
      '.claude/agents/qa.block.md': '<!-- append -->\nTwice.',
    });
    expect([0, 1].map((index) => render(spec(index).task.text, values))).toEqual(['Add it', 'Check Add it.\n\nTwice.']);
  });

  test('an agent with no tag keeps the protected sections of the core one', () => {
    const rules = '## Rules\n\n<!-- governance -->\nNever commit.';
    const { spec } = compileFlow(BOTH, { '.claude/worca/agents/core/build.md': `Old.\n\n${rules}` });
    expect(render(spec(0).role, {})).toBe(`You build.\n\n${rules}`);
  });
});

describe('dispatch', () => {
  const allow = (build, more) => ({ per_agent_allow: { build }, ...more });
  const ALL = ['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep', 'WebFetch', 'WebSearch'];
  const SKILLS = Object.fromEntries(
    ['lint', 'debug', 'batch', 'worca-run'].map((name) => [`.claude/skills/${name}/SKILL.md`, 'x']),
  );
  const READ = allow(['Read']);

  test.each([
    ['none', { tools: allow(['none']), skills: allow(['lint']) }, { tools: [], skills: [] }],
    ['*', { tools: allow(['*']) }, { tools: ALL, skills: [], subagents: [], readOnly: false }],
    ['[] falls back', { tools: { per_agent_allow: { build: [], _defaults: ['grep'] } } }, { tools: ['Grep'] }],
    [
      'a name outranks default_denied, and not always_disallowed',
      { tools: allow(['*', 'WebFetch', 'Bash(ls)'], { default_denied: ['Web*'], always_disallowed: ['bash'] }) },
      { tools: ['WebFetch', 'Read', 'Edit', 'Write', 'Glob', 'Grep'] },
    ],
    [
      'skills by name',
      { tools: READ, skills: allow(['debug', 'batch']) },
      { tools: ['Read', 'Skill'], skills: ['debug'] },
    ],
    ['any skill but the denied', { tools: READ, skills: allow(['*']) }, { skills: ['lint'] }],
    ['any subagent', { tools: READ, subagents: allow(['*']) }, { tools: ['Read', 'Agent'] }],
    [
      'any subagent but the denied',
      { tools: READ, subagents: allow(['*', 'Plan'], { default_denied: ['*'] }) },
      { subagents: ['Plan'], tools: ['Read', 'Agent'] },
    ],
    [
      'a denied Agent tool',
      { tools: { ...READ, always_disallowed: ['Agent'] }, subagents: allow(['*']) },
      { tools: ['Read'] },
    ],
  ])('%s', (_, dispatch, expected) => {
    expect(compileFlow({ ...flowOf(BUILD), governance: { dispatch } }, SKILLS).spec(0)).toMatchObject(expected);
  });

  test('a custom agent is locked down, whatever _defaults and its own file say', () => {
    const governance = { dispatch: { tools: { per_agent_allow: { _defaults: ['*'] } } } };
    const { spec, warnings, context } = compileFlow(
      { ...flowOf(BUILD), governance },
      says('---\ntools: Bash\nskills: lint\n---\nHi.'),
    );
    expect(spec(0)).toMatchObject({ tools: [], skills: [], subagents: [] });
    expect(warnings).toEqual([expect.stringMatching(/"build" has no tools/)]);
    expect(context.guards.denyCommands).toMatchObject([{ words: ['git', 'commit'] }]);
  });

  test('an agent’s own list narrows its grant', () => {
    const { spec } = compileFlow(flowOf(qa({ agent: 'build' })), says('---\ntools: Read, Bash(git log:*)\n---\nHi.'));
    expect(spec(0).tools).toEqual(['Read', 'Bash(git log:*)']);
  });

  test('one of worca’s own agents has the defaults, and its role', () => {
    const { spec } = compileFlow(flowOf(qa({ agent: 'reviewer' })), { '.claude/worca/agents/core/reviewer.md': 'Hi.' });
    expect(spec(0)).toMatchObject({ readOnly: true, tools: expect.arrayContaining(['Bash', 'Read']) });
  });
});

describe('settings', () => {
  const local = (worca) => ({ '.claude/settings.local.json': json({ worca }) });
  const agents = { build: { model: 'fast', effort: 'low', max_turns: 9, max_beads: 0 } };

  test('local settings are merged on top', () => {
    const { spec, budgetUsd, sources } = compileFlow(
      { ...BOTH, agents, models: { fast: 'model-a' }, budget: { max_cost_usd: null } },
      local({
        agents: { build: { effort: 'high' } },
        models: { fast: { id: 'model-b' } },
        budget: { max_cost_usd: 2.5 },
      }),
    );
    expect(spec(0)).toMatchObject({ model: 'model-b', effort: 'high', maxTurns: 9 });
    expect(budgetUsd).toBe(2.5);
    expect(sources).toContain('.claude/settings.local.json');
  });

  test('each mistake is reported in the file that has it', () => {
    const { errors } = compileFlow(
      { ...BOTH, agents: { build: { max_turns: 0 } } },
      local({ agents: { build: { effort: 'hihg' } } }),
    );
    expect(errors).toEqual([
      expect.stringMatching(/^.claude\/settings.json:\d\d Write a whole number/),
      expect.stringMatching(/^.claude\/settings.local.json:5 .*Did you mean "high"/),
    ]);
  });

  test('a stage takes its agent from the settings, and from their folder', () => {
    const worca = { ...flowOf(BUILD), stages: { build: { agent: 'qa' } }, agent_overrides_dir: 'prompts' };
    expect(compileFlow(worca, { 'prompts/qa.md': 'Mine.' }).spec(0)).toMatchObject({ agent: 'qa', role: ['Mine.'] });
  });

  test.each([
    [{ milestones: { pr_approval: false, plan_approval: true } }, /"milestones.plan_approval" has no effect/],
    [{ webhooks: [{ control: true }] }, /control webhook/],
    [{ agents, models: { fast: { id: 'x', env: { API_TIMEOUT_MS: 'x' } } } }, /"env" has no effect/],
  ])('%j gives a warning', (worca, warning) => {
    expect(compileFlow({ ...BOTH, ...worca })).toMatchObject({
      errors: [],
      warnings: [expect.stringMatching(warning)],
    });
  });

  test('a model that is to be reached elsewhere than the shell says is refused', () => {
    const errorsWith = (env) => compileFlow({ ...BOTH, agents, models: { fast: { id: 'x', env } } }).errors;
    expect(errorsWith({ ANTHROPIC_BASE_URL: 'http://127.0.0.1:1' })).toEqual([
      expect.stringContaining('Give ANTHROPIC_BASE_URL this value there'),
    ]);
  });
});

describe('a template', () => {
  const template = json({
    id: 'audit',
    params: { rounds: { default: 1 }, model: { enum: ['opus', 'haiku'] } },
    config: { ...BOTH, governance: GRANTS, loops: { again: '{{rounds}}' }, agents: { qa: { model: '{{model}}' } } },
  });
  const files = {
    '.claude/settings.json': json({ worca: { agents: { build: { model: 'opus' } }, budget: { max_cost_usd: 3 } } }),
    'audit/agents/build.md': '<!-- append -->\nCarefully.',
  };
  const run = (variables) =>
    compileText(template, files, { file: 'audit/template.json', variables: { task: 'x', ...variables } });

  test('owns its keys, takes its params from --var, and is the top overlay', () => {
    const { program, spec, budgetUsd, warnings } = run({ model: 'haiku' });
    expect(program).toMatchObject({ name: 'audit', main: { loops: { again: { max: 1 } } } });
    expect([spec(0).model, spec(1).model, budgetUsd]).toEqual([undefined, 'haiku', 3]);
    expect(spec(0).role).toEqual(['You build.\n\nCarefully.']);
    expect(warnings).toEqual([]);
  });

  test.each([
    [{}, /"model" needs a value/],
    [{ model: 'hiaku' }, /cannot be "hiaku"/],
    [{ model: 'opus', ronds: '2' }, /Did you mean "rounds"/],
  ])('refuses %j', (variables, error) => {
    expect(run(variables).errors).toEqual([expect.stringMatching(error)]);
  });
});

test('a pipeline can include a flow, and put a gate after it', () => {
  const { program } = compileProject(
    {
      stages: [
        { name: 'flow', type: 'pipeline', file: '.claude/settings.json' },
        { name: 'ship', type: 'human_gate' },
      ],
    },
    { variables: { task: 'x' }, files: { ...FILES, '.claude/settings.json': json({ worca: BOTH }) } },
  );
  expect(simulate(program, { 'flow.qa': 'success' }).path).toEqual(['flow#1/build#1', 'flow#1/qa#1', 'ship#1']);
});

test.each([
  [{ stages: { biuld: { enabled: false } } }, /Did you mean "build"/],
  [{ agents: { biuld: { model: 'opus' }, tester: { model: 'opus' } } }, /Did you mean "build"/],
  [{ agent_overrides_dir: 'absent' }, /no such folder/],
])('%j would do nothing, and is reported', (more, warning) => {
  expect(compileFlow({ ...BOTH, ...more }).warnings).toEqual([expect.stringMatching(warning)]);
});
