import { readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { pathUnder } from '../support/model.js';
import { until, writeFiles } from '../support/scratch.js';
import { agent, command, createWorld, gate, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const ROLES = ['planner', 'generator', 'evaluator', 'adjuster', 'executor'];
const AGENTS = Object.fromEntries(ROLES.map((role) => [`agents/${role}.md`, `You are the ${role}.`]));
const who = (name, more) => ({ agent: name, ...more });
const contract = { deliverable: '{artifact_dir}/doc.md', max_iterations: 2 };
const ge = (more) => ({
  name: 'write',
  type: 'ge',
  task: 'Write the doc.',
  generator: who('generator'),
  evaluator: who('evaluator'),
  contract,
  ...more,
});

/**
 * Each agent writes the files that it is asked for. An evaluator writes the next of `evaluations`, or a pass.
 * `trail()` gives each dispatch as its role and its output.
 */
async function cccp(stages, { evaluations = [], pipeline, files, hold, ...more } = {}) {
  const trail = [];
  const project = await world.project({
    ...more,
    pipeline: { name: 'docs', ...pipeline, stages },
    files: { ...AGENTS, ...files },
    async model(request) {
      const output = request.all.includes('## Output\n')
        ? resolve(project.dir, pathUnder('## Output', request))
        : undefined;
      const role = /You are the (\w+)/.exec(request.system)[1];
      if (request.turn === 0)
        trail.push(`${role} ${output ? relative(project.dir, output).replace('out/', '') : ''}`.trim());
      await hold?.(trail.length);
      const text = output?.includes('evaluation-')
        ? evaluations.length > 0
          ? evaluations.shift()
          : '### Overall: PASS'
        : `Version ${trail.length}`;
      if (output && text !== null) writeFiles('/', { [output]: text });
      if (request.all.includes('## Structured Outputs'))
        writeFiles('/', { [pathUnder('## Structured Outputs', request)]: '{"size": "large"}' });
      return 'Done.';
    },
  });
  const wait = async (...args) => project.json('wait', await project.detach('-a', 'out', ...args));
  return {
    ...project,
    trail,
    wait,
    prompt: (index) => project.requests.filter(({ turn }) => turn === 0).at(index).all,
  };
}

const FAIL = '- Too short.\n\n### Overall: FAIL';

test('pge plans, agrees a contract, and goes round until the evaluation passes', async () => {
  const stage = ge({
    type: 'pge',
    planner: who('planner', { model: 'haiku' }),
    plan: 'roadmap.md',
    inputs: ['brief.md'],
    outputs: { size: 'How large it is' },
    variables: { topic: 'caching' },
    task: 'Write about {topic}.',
    contract: { ...contract, template: 'template.md', guidance: 'Keep {braces}.' },
  });
  const project = await cccp([stage, command('large', 'true', { when: 'write.size == large' })], {
    evaluations: [FAIL],
    files: { 'brief.md': 'b' },
    pipeline: { model: 'opus', phase_defaults: { evaluator: { model: 'sonnet' }, planner: { model: 'sonnet' } } },
  });
  expect(statuses(await project.wait())).toEqual({ write: 'passed', large: 'passed' });
  expect(project.trail).toEqual([
    'planner write/task-plan.md',
    'evaluator write/contract.md',
    'generator doc.md',
    'evaluator write/evaluation-1.md',
    'generator doc.md',
    'evaluator write/evaluation-2.md',
  ]);
  expect(project.requests.slice(0, 3).map(({ model }) => /haiku|sonnet|opus/.exec(model)[0])).toEqual([
    'haiku',
    'sonnet',
    'opus',
  ]);
  expect(project.prompt(0)).toMatch(
    /Write about caching[^]*## Plan\n\n.*roadmap\.md[^]*## Inputs\n\n- brief\.md[^]*## Guidance\n\nKeep \{braces\}/,
  );
  expect(project.prompt(1)).toMatch(
    /Write about caching[^]*task-plan\.md[^]*## Contract Template[^]*## Deliverable\n\n.*doc\.md/,
  );
  expect(project.prompt(4)).toMatch(
    /## Contract\n[^]*## Previous Evaluation\n\n.*evaluation-1\.md\n\n> - Too short[^]*round 2 of 2/,
  );
  expect(project.prompt(4)).not.toContain('## Guidance');
  expect(project.read('out/write/.outputs.json')).toContain('large');
});

test.each([
  ['in bold and lower case', ['\uFEFF### overall: **pass**\r\n'], 'passed'],
  ['quoted in a fence above a FAIL', Array(2).fill('```\n### Overall: PASS\n```\n### Overall: FAIL'), 'failed'],
  ['above a FAIL', Array(2).fill('### Overall: PASS\n### Overall: FAIL'), 'failed'],
  ['as PASS/FAIL', Array(2).fill('### Overall: PASS/FAIL'), 'failed'],
  ['left by an earlier run', [null, null], 'failed'],
])('a PASS %s', async (_, evaluations, status) => {
  const project = await cccp([ge()], {
    evaluations: [...evaluations],
    files: { 'out/write/evaluation-1.md': '### Overall: PASS' },
  });
  expect((await project.wait()).status).toBe(status);
});

test('killing the whole engine in a third iteration repeats no dispatch', async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const project = await cccp([ge({ contract: { ...contract, max_iterations: 3 } })], {
    evaluations: [FAIL, FAIL],
    hold: (count) => count === 6 && held,
  });
  const id = await project.detach('-a', 'out');
  await until(() => project.trail.length === 6);
  for (const pid of Object.values((await world.json('engine', 'status')).pids)) process.kill(pid, 'SIGKILL');
  release();
  expect([(await project.json('wait', id)).status, project.requests.length]).toEqual(['passed', 7]);
});

test('an evaluator that cannot write has its message saved as the evaluation', async () => {
  const project = await world.project({
    pipeline: { stages: [ge({ generator: who('judge'), evaluator: who('judge') })] },
    files: { 'agents/judge.md': '---\ntools: Read\n---\n' },
    model: () => 'Fine.\n\n### Overall: PASS',
  });
  expect((await project.run('-a', 'out')).status).toBe('passed');
  expect(project.read('out/write/evaluation-1.md')).toBe('Fine.\n\n### Overall: PASS\n');
});

describe('when the iterations are spent', () => {
  const evaluations = () => [FAIL, FAIL];

  test('"skip" goes on, recorded as waived, and counts as skipped in a condition', async () => {
    const stages = [
      ge({ on_fail: 'skip', human_review: true }),
      command('instead', 'true', { when: 'write.status == skipped' }),
    ];
    const view = await (await cccp(stages, { evaluations: evaluations() })).wait();
    expect([statuses(view), view.waivers.length]).toEqual([{ write: 'waived', instead: 'passed' }, 1]);
  });

  test('"human_gate" starts again at 1 on feedback, keeps the contract, and is never waived headless', async () => {
    const project = await cccp([ge({ on_fail: 'human_gate' })], {
      evaluations: [...evaluations(), ...evaluations(), ...evaluations()],
    });
    const { id, gates } = await project.wait();
    expect(gates).toMatchObject([{ choices: ['approve', 'reject'], findings: { text: FAIL } }]);
    await project.gw('reject', id, '--feedback', 'Try a table.');
    await project.gw('wait', id);
    expect(project.trail.slice(5, 7)).toEqual(['generator doc.md', 'evaluator write/evaluation-1.md']);
    expect(project.prompt(5)).toMatch(/Too short[^]*## Gate Feedback[^]*Try a table/);
    await project.gw('approve', id);
    expect(statuses(await project.json('wait', id))).toEqual({ write: 'waived' });
    expect((await project.wait('--headless')).status).toBe('failed');
  });

  test('"stop" fails, and a resume gives the generator the last findings for one more round', async () => {
    const project = await cccp([ge()], { evaluations: [FAIL, FAIL, FAIL] });
    const { id, status } = await project.wait();
    expect([status, (await project.json('resume', id)).status]).toEqual(['failed', 'failed']);
    expect(project.trail.slice(5)).toEqual(['generator doc.md', 'evaluator write/evaluation-3.md']);
    expect(project.prompt(5)).toMatch(/Too short[^]*This is round 3\./);
  });
});

test('two reviews side by side are both asked, and a rejection needs feedback to go round', async () => {
  const members = [
    agent('notes', { agent: 'generator', output: 'out/notes.md', human_review: true }),
    ge({ human_review: true }),
  ];
  const project = await cccp([{ parallel: { stages: members, on_failure: 'wait_all' } }]);
  const { id } = await project.wait();
  const open = (count) =>
    until(async () =>
      ((gates) => gates.length === count && gates.map((each) => each.id))((await project.json('status', id)).gates),
    );
  const [notes, write] = await open(2);
  await project.gw('reject', id, '--gate', write, '--feedback', 'Shorter.');
  await project.gw('reject', id, '--gate', notes);
  await project.gw('approve', id, '--gate', (await open(1))[0]);
  expect(statuses(await project.json('wait', id))).toMatchObject({ 'parallel-1': 'failed', write: 'passed' });
  expect(project.trail.filter((line) => line.startsWith('generator')).sort()).toEqual([
    'generator doc.md',
    'generator doc.md',
    'generator notes.md',
  ]);
});

test('a loop leaves out "skip_first" steps at first, and tells only the first step that runs', async () => {
  const steps = [
    { name: 'fix', ...who('adjuster'), skip_first: true, task: 'Fix it.' },
    { name: 'try', ...who('executor'), output: 'out/result.md' },
  ];
  const project = await cccp(
    [{ name: 'tune', type: 'loop', task: 'Tune it.', stages: steps, evaluator: who('evaluator'), max_iterations: 3 }],
    { evaluations: [FAIL] },
  );
  expect((await project.wait()).status).toBe('passed');
  expect(project.trail).toEqual([
    'executor result.md',
    'evaluator tune/evaluation-1.md',
    'adjuster',
    'executor result.md',
    'evaluator tune/evaluation-2.md',
  ]);
  expect(
    [2, 3].map(
      (index) => /Fix it|Tune it/.exec(project.prompt(index))[0] + project.prompt(index).includes('Too short'),
    ),
  ).toEqual(['Fix ittrue', 'Tune itfalse']);
});

test('autoresearch keeps each version of its artifact', async () => {
  const roles = Object.fromEntries(['adjuster', 'executor', 'evaluator'].map((role) => [role, who(role)]));
  const stage = {
    name: 'tune',
    type: 'autoresearch',
    artifact: 'prompt.md',
    ground_truth: 'wanted.md',
    output: 'out/got.md',
    ...roles,
  };
  const project = await cccp([stage], { evaluations: [FAIL], files: { 'prompt.md': 'First', 'wanted.md': 'w' } });
  expect((await project.wait()).status).toBe('passed');
  expect(project.trail).toEqual([
    'executor got.md',
    'evaluator tune/evaluation-1.md',
    'adjuster prompt.md',
    'executor got.md',
    'evaluator tune/evaluation-2.md',
  ]);
  expect([0, 1, 2].map((version) => project.read(`out/tune/artifact-v${version}.md`))).toEqual([
    'First',
    undefined,
    'Version 3',
  ]);
});

test('"on_reject: retry" runs the stage before again, and an agent gate says whom it is for', async () => {
  const project = await cccp([
    agent('draft', { agent: 'generator' }),
    { name: 'ok', type: 'agent_gate', on_reject: 'retry' },
  ]);
  const { id, gates } = await project.wait();
  expect(gates[0].forAgent).toBe(true);
  await project.gw('reject', id, '--feedback', 'Again.');
  await project.gw('wait', id);
  expect(project.prompt(1)).toContain('Again.');
});

describe('an included pipeline', () => {
  const child = {
    variables: { who: null, greeting: 'hello' },
    stages: [
      command('build', 'echo "$V" >> ran', { env: { V: 'child {greeting} {who} {pipeline_name} {artifact_dir}' } }),
      gate('ok'),
      command('test', 'echo test >> ran; test -e fixed'),
    ],
  };
  const stages = (more) => [
    command('build', 'echo parent'),
    {
      name: 'sub',
      type: 'pipeline',
      file: 'parts/child.yaml',
      artifact_dir: 'elsewhere',
      variables: { who: '{build.stdout}' },
      ...more,
    },
  ];

  test('has its own names and variables, releases its gates, and resumes inside or from a stage of its own', async () => {
    const project = await cccp(stages(), { files: { 'parts/child.yaml': child } });
    const { id, gates } = await project.wait();
    expect(gates[0].id).toBe('sub#1/ok#1');
    await project.gw('approve', id);
    expect(statuses(await project.json('wait', id))).toEqual({
      build: 'passed',
      sub: 'failed',
      'sub.build': 'passed',
      'sub.ok': 'passed',
      'sub.test': 'failed',
    });
    project.write({ fixed: '' });
    expect((await project.json('resume', id)).status).toBe('passed');
    expect((await project.json('resume', id, '--from', 'sub.ok', '--headless')).status).toBe('passed');
    expect(project.lines('ran')).toEqual(['child hello parent child elsewhere', 'test', 'test', 'test']);
    expect((await project.json('runs')).filter(({ workspace }) => workspace === project.dir)).toHaveLength(1);
  });

  test('can be let through by a person when it fails', async () => {
    const project = await cccp(stages({ on_fail: 'human_gate' }), {
      files: { 'parts/child.yaml': { stages: [command('test', 'false')] } },
    });
    const { id } = await project.wait();
    await project.gw('approve', id);
    expect(await project.json('wait', id)).toMatchObject({ status: 'passed', waivers: ['sub#1/test#1'] });
  });
});

test('a handoff starts the next pipeline once, with its values', async () => {
  const next = { file: 'next.yaml', variables: { from: '{first.stdout}' } };
  const project = await cccp(
    [
      command('first', 'echo "it\'s \\$(me)"'),
      { name: 'on', type: 'pipeline_handoff', next, cmux: { target: 'current' } },
    ],
    {
      files: {
        'next.yaml': { stages: [command('second', 'echo "$V $SECRET" >> second', { env: { V: '{from}' } })] },
        'cccp.yaml': { artifact_dir: 'shared' },
      },
      env: { SECRET: 'kept' },
    },
  );
  const { id } = await project.run();
  const [, started] = /Started run (\w+)/.exec((await project.gw('logs', id)).stdout);
  expect(await project.json('wait', started)).toMatchObject({ status: 'passed', pipeline: 'next' });
  await project.gw('run', '-f', 'next.yaml', '--id', started, '--var', 'from=again');
  expect(project.lines('second')).toEqual(["it's $(me) kept"]);
});

test('an MCP profile gives an agent those servers, with the ones that it extends, and no others', async () => {
  const server = (name) => ({
    command: 'node',
    args: [join(dirname(new URL(import.meta.url).pathname), '../support/mcp-server.js'), name],
  });
  const profiles = {
    base: { servers: { one: server('old'), two: server('two') } },
    design: { extends: 'base', servers: { one: server('one') } },
  };
  const project = await world.project({
    pipeline: { stages: [agent('work', { mcp_profile: 'design', allowed_tools: ['Read'] })] },
    files: {
      'cccp.yaml': { mcp_profiles: profiles },
      '.mcp.json': JSON.stringify({ mcpServers: { own: server('own') } }),
    },
    model: ({ turn }) => (turn === 0 ? { tool: { name: 'mcp__one__ping', input: {} } } : 'Done.'),
  });
  const { id } = await project.run();
  const [init] = readFileSync(join(world.store, 'runs', id, 'steps/work#1/1/output.log'), 'utf8')
    .split('\n')
    .filter((line) => line.includes('"init"'));
  expect(JSON.parse(init).mcp_servers.map(({ name }) => name)).toEqual(['one', 'two']);
  expect(project.requests[1].last).toContain('pong from one');
});
