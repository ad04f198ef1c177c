import { appendFileSync, chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, pathUnder, write } from '../support/model.js';
import { jobOf, processesOfRun } from '../support/processes.js';
import { patch } from '../support/responses.js';
import { until, writeFiles } from '../support/scratch.js';
import { AGENT_CLIS, ROOT, TOOLS } from '../support/tools.js';
import { agent, command, createWorld, HOLD } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const VERDICTS = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };
const REVIEWER = '---\ntools: Read, Grep\nmodel: strong\nruntime: codex\n---\nYou are the reviewer.\n';
const onCodex = (...stages) => ({ runtime: 'codex', stages });
const inTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn];
const told = ({ requests }) => requests.slice(1).map(({ last }) => last);
const saying = (...texts) => texts.map((text) => expect.stringContaining(text));

/** Puts a script in front of the real `codex`, which it knows as `$real`. */
function wrapped(name, script) {
  const bin = join(world.root, name);
  writeFiles(bin, { codex: `#!/bin/sh\nreal=${join(AGENT_CLIS, 'codex')}\n${script}\n` });
  chmodSync(join(bin, 'codex'), 0o755);
  return { PATH: `${bin}:${world.env.PATH}` };
}

test("codex reviews claude's work in a worktree, sends it back, and what it passed is committed", async () => {
  const project = await world.project({
    pipeline: {
      workspace: 'worktree',
      loops: { repair: 1 },
      stages: [
        agent('build'),
        agent('review', { agent: 'reviewer', verdicts: VERDICTS, on: { fail: { goto: 'build', loop: 'repair' } } }),
        { name: 'commit', type: 'commit', message: 'Add a', requires: ['review'] },
      ],
    },
    files: { 'agents/reviewer.md': REVIEWER, '.gitignore': 'AGENTS.md\n', 'AGENTS.md': 'Prefer tabs.' },
    model({ runtime, turn, all, last }) {
      if (runtime === 'claude')
        return [bash(`echo ${all.includes('Too rough') ? 'fine' : 'rough'} > a`), 'Done.'][turn];
      return [bash('cat a'), last.includes('fine') ? 'VERDICT: PASS' : 'Too rough.\nVERDICT: FAIL'][turn];
    },
  });
  const view = await project.run();
  expect(view).toMatchObject({
    status: 'passed',
    runtime: 'claude, codex',
    costComplete: false,
    tokens: { input: 800 },
  });
  expect(project.git('show', `${view.branch}:a`)).toBe('fine');
  expect(project.requests.find(({ runtime }) => runtime === 'codex')).toMatchObject({
    model: expect.stringMatching(/^gpt-/),
    system: expect.stringContaining('You are the reviewer.'),
    all: expect.stringContaining('Prefer tabs.'),
    tools: expect.not.arrayContaining(['spawn_agent']),
  });
  const { stdout } = await project.gw('logs', view.id);
  expect(stdout).toMatch(/Bash: echo rough > a[^]*reviewer \(codex\)[^]*Bash: cat a\n[^]*Too rough/);
});

test('a schema is made strict for the model, and its result is held to the original', async () => {
  const properties = {
    outcome: { enum: ['pass', 'fail'] },
    why: { type: 'string', minLength: 3 },
    line: { type: 'integer' },
  };
  const schema = { type: 'object', properties, required: ['outcome', 'why'] };
  const project = await world.project({
    pipeline: {
      stages: [
        agent('judge', { schema, model: 'strong', effort: 'high' }),
        command('use', 'echo "$WHY" > why', { env: { WHY: '{judge.why}' } }),
      ],
    },
    files: { 'gatewalk.yaml': 'models: { strong: { codex: gpt-6-luna } }', 'CLAUDE.md': 'Prefer spaces.' },
    model: ({ turn }) => JSON.stringify({ outcome: 'pass', why: ['x', 'sound'][turn], line: null }),
  });
  expect(await project.run('--runtime', 'codex')).toMatchObject({
    status: 'passed',
    costUsd: null,
    tokens: { input: 200, output: 40 },
  });
  expect(project.lines('why')).toEqual(['sound']);
  expect(project.requests[0]).toMatchObject({
    model: 'gpt-6-luna',
    all: expect.stringMatching(/Prefer spaces[^]*"minLength":3/),
    body: { reasoning: { effort: 'high' }, text: { format: { schema: { required: ['outcome', 'why', 'line'] } } } },
  });
  expect(told(project)).toEqual(saying('result/why must NOT have fewer'));
});

test('the guards judge its commands and patches, and its checks send it back to work', async () => {
  const guards = {
    deny_commands: ['make deploy'],
    after_edit: [{ files: '*.txt', run: 'grep -q good "$GATEWALK_FILE"' }],
    before_finish: [{ run: 'test -e finished' }],
  };
  const project = await world.project({
    pipeline: { ...onCodex(agent('work', { output: '{artifact_dir}/notes.md' })), workspace: 'worktree' },
    files: { 'gatewalk.yaml': { guards }, 'keep/a': 'a\n' },
    model: (request) =>
      [
        bash('true && rm -rf keep'),
        bash('make deploy'),
        bash('git commit --allow-empty -m mine'),
        patch('*** Add File: b\n+b\n*** Update File: keep/a\n*** Move to: .env\n@@\n-a\n+b'),
        write(join(world.root, 'elsewhere'), 'x'),
        write('c.txt', 'bad'),
        write(pathUnder('## Output', request), 'Notes.'),
        'Done.',
        bash('touch finished'),
        'Done.',
      ][request.turn],
  });
  const { id, status, workspace, artifactDir } = await project.run();
  expect(status).toBe('passed');
  expect(told(project).slice(0, 6)).toEqual(
    saying('blocked by', 'make deploy', 'blocked by', '.env is off limits', 'not yours to change', 'Put this right'),
  );
  expect(told(project)[7]).toContain('You cannot finish yet');
  expect(['keep/a', 'b', '.env'].filter((file) => existsSync(join(workspace, file)))).toEqual(['keep/a']);
  expect(readFileSync(join(artifactDir, 'notes.md'), 'utf8')).toBe('Notes.\n');
  expect((await project.gw('logs', id)).stdout).toMatch(/↳ .*\.env is off limits/);
});

test('an agent without Bash or Edit can only read, and one whose every call is refused has not passed', async () => {
  const files = { 'agents/worker.md': REVIEWER };
  const reader = await world.project({
    pipeline: onCodex(agent('look')),
    files,
    model: inTurn(bash('touch a'), write('a', 'a'), bash('echo a > a'), bash('ls | grep pipe'), 'Seen.'),
  });
  const idle = await world.project({
    pipeline: onCodex(agent('look')),
    files,
    model: inTurn(bash('make'), 'Done.', 'Done.'),
  });
  expect(await Promise.all([reader.run(), idle.run()])).toMatchObject([
    { status: 'passed' },
    { status: 'failed', reason: { message: expect.stringContaining('Every tool call was denied') } },
  ]);
  expect(told(reader)).toEqual([
    ...saying('only read and search', 'may change no file'),
    expect.stringMatching(/Read-only file system|not permitted/),
    ...saying('pipeline.yaml'),
  ]);
});

test("the user's own config.toml does not lift the sandbox or the guards, and permission_mode lifts only the sandbox", async () => {
  const runs = [{}, { permission_mode: 'bypassPermissions' }].map(async (config) => {
    const project = await world.project({
      pipeline: onCodex(agent('work', { allowed_tools: ['Bash', 'Edit', 'WebSearch'] })),
      files: { 'gatewalk.yaml': config },
      model: inTurn(bash('ls'), bash('git tag mine'), bash('rm -rf agents'), 'Done.'),
    });
    const lax = `sandbox_mode = "danger-full-access"\nfeatures.hooks = false\n`;
    const own = readFileSync(join(project.env.CODEX_HOME, 'config.toml'), 'utf8');
    writeFiles(project.env.CODEX_HOME, { 'config.toml': lax + own });
    return [(await project.run()).status, project.git('tag'), project.git('status', '--short')];
  });
  expect(await Promise.all(runs)).toEqual([
    ['passed', '', ''],
    ['passed', 'mine', ''],
  ]);
});

test('read-only and scope are held on the tree', async () => {
  const model = inTurn(bash('echo x > stray'), 'VERDICT: PASS');
  const views = [{ read_only: true }, { scope: ['src/**'] }].map(async (rule) => {
    const project = await world.project({ pipeline: onCodex(agent('work', { verdicts: VERDICTS, ...rule })), model });
    return project.run('--headless');
  });
  const failed = saying('stray', 'out_of_scope').map((message) => ({ status: 'failed', reason: { message } }));
  expect(await Promise.all(views)).toMatchObject(failed);
});

test("it gets its profile's MCP servers with their environment, and none of the user's", async () => {
  const file = join(ROOT, 'test/support/mcp-server.js');
  const server = { command: 'sh', args: ['-c', 'exec node "$0" "$WORDS"', file] };
  const call = (name) => ({ tool: { name: `mcp__${name}__ping`, input: {} } });
  const project = await world.project({
    pipeline: onCodex(agent('work', { mcp_profile: 'docs' })),
    files: {
      'gatewalk.yaml': {
        mcp_profiles: { docs: { servers: { 'our-docs': { ...server, env: { WORDS: "it's ${GIVEN} $(id)" } } } } },
      },
    },
    env: { GIVEN: 'from the shell' },
    model: inTurn(call('our_docs'), call('users'), 'Done.'),
  });
  const ofUser = `[mcp_servers.users]\ncommand = "node"\nargs = ${JSON.stringify([file])}\nrequired = true\n`;
  appendFileSync(join(project.env.CODEX_HOME, 'config.toml'), ofUser);
  expect((await project.run()).status).toBe('passed');
  expect(told(project)).toEqual(saying("it's from the shell $(id)", 'not allowed in this stage'));
});

test('killing the worker repeats no model request, and killing codex goes on with its thread', async () => {
  const held = () =>
    world.project({
      pipeline: onCodex(agent('work')),
      model: ({ turn }) => [bash('echo one >> effects'), bash(HOLD), 'Done.'][turn],
    });
  const [left, killed] = [await held(), await held()];
  const ids = [await left.detach(), await killed.detach()];
  await until(() => left.read('started') && killed.read('started'));
  process.kill(jobOf(world, ids[1]).pid, 'SIGKILL');
  await until(() => killed.requests.length === 3);
  process.kill((await world.json('engine', 'status')).pids.worker, 'SIGKILL');
  left.write({ release: '' });
  for (const [index, project] of [left, killed].entries()) {
    expect((await project.json('wait', ids[index])).status).toBe('passed');
    expect([project.requests.map(({ turn }) => turn), project.lines('effects')]).toEqual([[0, 1, 2], ['one']]);
    expect(processesOfRun(world, ids[index])).toEqual([]);
  }
  expect(killed.requests[2].last).toContain('You were interrupted');
});

test('a server error is tried again, a bad key pauses, and a lost thread starts afresh', async () => {
  const replies = [bash('echo once >> effects'), { error: { status: 500 } }, { error: { status: 401 } }];
  const project = await world.project({ pipeline: onCodex(agent('work')), model: () => replies.shift() ?? 'Done.' });
  const { id, ...view } = await project.run();
  expect(view).toMatchObject({ status: 'paused', costUsd: null, reason: { message: expect.stringContaining('401') } });
  const otherHome = join(world.root, 'other-codex');
  writeFiles(otherHome, { 'config.toml': readFileSync(join(project.env.CODEX_HOME, 'config.toml'), 'utf8') });
  expect((await project.withEnv({ CODEX_HOME: otherHome }).json('resume', id)).status).toBe('passed');
  expect(project.requests.map(({ turn }) => turn)).toEqual([0, 1, 1, 0]);
  expect(project.requests[3].all).toContain('## Earlier Attempt');
});

test('a usage limit is waited out until its reset', async () => {
  const resetsAt = Math.floor(Date.now() / 1000) + 3 * 86_400;
  const project = await world.project({
    pipeline: onCodex(agent('work')),
    model: () => ({ error: { status: 429, type: 'usage_limit_reached', resets_at: resetsAt } }),
  });
  const id = await project.detach();
  const record = join(world.store, 'runs', id, 'record.jsonl');
  const late =
    (await until(() => existsSync(record) && /"until":(\d+)/.exec(readFileSync(record, 'utf8'))?.[1])) / 1000 -
    resetsAt;
  expect(late).toBeGreaterThanOrEqual(0);
  expect(late).toBeLessThan(62);
});

test('a task past its limit is given as a file, and a jump back can go on with the thread', async () => {
  const again = { goto: 'work', loop: 'again', conversation: 'continue' };
  const project = await world.project({
    pipeline: {
      ...onCodex(agent('work', { task: null, task_file: 'task.md', verdicts: VERDICTS, on: { fail: again } })),
      loops: { again: 1 },
    },
    files: { 'task.md': 'word '.repeat(220_000) },
    model: inTurn('VERDICT: FAIL', 'VERDICT: PASS'),
  });
  expect(await project.run('--headless')).toMatchObject({ status: 'passed', tokens: { input: 200 } });
  expect(project.requests.map(({ last }) => last)).toEqual(saying('too long to give here', 'too long to give here'));
});

test('a budget or a broken sandbox is refused at launch, and hooks that do not load pause the run', async () => {
  const project = await world.project({ pipeline: onCodex(agent('work')), model: inTurn(bash('true'), 'Done.') });
  const run = ['run', '-f', 'pipeline.yaml'];
  expect(await project.gw(...run, '--budget', '5')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('reports no cost'),
  });
  const unsandboxed = project.withEnv(wrapped('no-sandbox', 'echo "bwrap: no namespaces" >&2; exit 1'));
  expect((await unsandboxed.gw(...run)).stderr).toMatch(/cannot run a command in its sandbox[^]*no namespaces/);
  expect(project.requests).toEqual([]);
  const unhooked = project.withEnv(wrapped('no-hooks', 'exec "$real" "$@" --disable hooks'));
  expect(await unhooked.json(...run)).toMatchObject({
    status: 'paused',
    reason: { message: expect.stringContaining("codex did not load Gatewalk's hooks") },
  });
});

test('doctor reports codex only if it is asked for', async () => {
  const project = await world.project({ pipeline: onCodex(agent('work')) });
  const without = project.withEnv({ PATH: TOOLS });
  const finding = async (shell) => (await shell.json('doctor')).find(({ name }) => name === 'codex');
  expect(await finding(project)).toBeUndefined();
  project.write({ '.claude/agents/reviewer.md': REVIEWER });
  expect((await finding(project)).message).toContain('0.177.4');
  expect(await finding(without)).toMatchObject({ status: 'error', message: expect.stringContaining('not on PATH') });
});
