import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHub } from '../support/hub.js';
import { bash } from '../support/model.js';
import { until, writeFiles } from '../support/scratch.js';
import { ROOT } from '../support/tools.js';
import { agent, command, createWorld, gate } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const TOKEN = ['ghp', 'Zq8rT2mW9xK4vB7nC1dF5gH3jL6pS0aYe2Ru'].join('_');
const inWorktree = (stages, more = {}) =>
  world.project({ ...more, pipeline: { workspace: 'worktree', stages, ...more.pipeline } });
const commit = (more) => ({ name: 'commit', type: 'commit', message: 'Change it', ...more });
const edit = command('edit', 'echo new > new.txt');
const retest = { stale: { goto: 'test', loop: 'repair' } };
const commits = (project, { branch }) => Number(project.git('rev-list', '--count', `main..${branch}`));

function hook(project, name, script) {
  project.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(project.dir, '.git/hooks', name), 0o755);
}

test('an edit at the gate makes the commit stale, until the checks and the person have seen it', async () => {
  const project = await inWorktree([
    edit,
    command('test', 'true'),
    gate('ship'),
    commit({ requires: ['test', 'ship'], on: retest }),
  ]);
  const view = await project.json('wait', await project.detach());
  writeFiles(view.workspace, { 'new.txt': 'edited at the gate\n' });
  await project.gw('approve', view.id);
  const [again] = (await project.json('wait', view.id)).gates;
  expect([view.gates[0].prompt, again]).toMatchObject([
    expect.not.stringContaining('approved before'),
    { id: 'ship#2', prompt: expect.stringContaining('approved before, but new.txt changed since') },
  ]);
  expect(commits(project, view)).toBe(0);
  expect((await project.gw('status', view.id)).stdout).toMatch(/✗ commit +stale\n/);
  expect((await project.gw('logs', view.id)).stdout).toContain(
    'stale  "test" passed, but the files have changed since: new.txt.',
  );
  await project.gw('approve', view.id);
  expect((await project.json('wait', view.id)).status).toBe('passed');
  expect(project.git('show', `${view.branch}:new.txt`)).toBe('edited at the gate');
});

test('so does an edit in a folder of artifacts that the gate showed', async () => {
  const notes = command(
    'notes',
    'mkdir -p "$GATEWALK_ARTIFACT_DIR/notes/a"; echo one > "$GATEWALK_ARTIFACT_DIR/notes/a/b"',
  );
  const ship = gate('ship', { artifacts: ['{artifact_dir}/notes'] });
  const project = await inWorktree([edit, notes, ship, commit({ requires: 'ship' })]);
  const view = await project.json('wait', await project.detach());
  writeFiles(view.artifactDir, { 'notes/a/b': 'two\n' });
  await project.gw('approve', view.id);
  expect((await project.json('wait', view.id)).reason.message).toBe('It ended in "stale".');
});

test('a check that keeps writing files pauses the run, which goes on once git ignores them', async () => {
  const check = { name: 'test', type: 'command', check: 'test' };
  const files = { 'gatewalk.yaml': { checks: { test: 'date +%N > coverage.json' } } };
  const project = await inWorktree([edit, check, commit({ requires: 'test', on: retest })], { files });
  const view = await project.run();
  expect(view).toMatchObject({
    status: 'paused',
    reason: { step: 'test#2', message: expect.stringContaining('coverage.json') },
  });
  project.write({ '.git/info/exclude': 'coverage.json\n' });
  expect((await project.json('resume', view.id)).status).toBe('passed');
  expect(project.git('diff', '--name-only', 'main', view.branch)).toBe('new.txt');
});

test('a run that ended stale is checked again when it is resumed', async () => {
  const stages = [command('test', 'true'), edit, commit({ requires: 'test', on: retest })];
  const project = await inWorktree(stages, { pipeline: { loops: { repair: { max: 0, exhausted: 'fail' } } } });
  const { id, status } = await project.run();
  expect([status, (await project.json('resume', id)).status]).toEqual(['failed', 'passed']);
});

test.each([
  ['changed the files as it ran', command('test', 'date +%N > new.txt'), 'files changed meanwhile: new.txt'],
  ['was waived only by a route', command('test', 'false', { on: { fail: 'next' } }), 'no person waived it'],
  ['was skipped', command('test', 'true', { when: 'edit.stdout == never' }), 'has not run'],
])('a required check that %s vouches for nothing', async (_, check, why) => {
  const project = await inWorktree([edit, check, commit({ requires: 'test' })]);
  const view = await project.run();
  expect(view.reason).toMatchObject({ message: 'It ended in "stale".', details: expect.stringContaining(why) });
  expect(commits(project, view)).toBe(0);
});

test("the commit has the user's identity, the project's style and its hooks' say, whatever the message holds", async () => {
  const config = { commit: { style: 'conventional', trailers: { Refs: 'PROJ-1' } } };
  const project = await inWorktree([edit, commit({ message: '{task}' })], { files: { 'gatewalk.yaml': config } });
  hook(project, 'commit-msg', 'echo "Hooked: yes" >> "$1"');
  const view = await project.run('Fix the `$(touch x)` "bug"\n\n# Not a comment\n--amend');
  expect(project.git('log', '-1', '--format=%an <%ae>%n%B', view.branch)).toBe(
    `Test <test@example.com>\nfix: the \`$(touch x)\` "bug"\n\n# Not a comment\n--amend\n\nRefs: PROJ-1\nGatewalk-Run: ${view.id}\nHooked: yes`,
  );
});

test('a hook that changes the tree makes it stale, and one that refuses makes it fail', async () => {
  const project = await inWorktree([
    edit,
    command('test', 'cat new.txt >> "$GATEWALK_ARTIFACT_DIR/tested"'),
    commit({ requires: 'test', on: retest }),
  ]);
  hook(project, 'pre-commit', 'echo formatted > new.txt; git add new.txt');
  const view = await project.run();
  expect([view.status, commits(project, view), readFileSync(join(view.artifactDir, 'tested'), 'utf8')]).toEqual([
    'passed',
    1,
    'new\nformatted\n',
  ]);

  hook(project, 'pre-commit', 'echo not today >&2; exit 1');
  const refused = await project.run();
  expect([refused.reason.details, commits(project, refused)]).toEqual([expect.stringContaining('not today'), 0]);
});

test('a secret is refused without being repeated, unless it is a fixture or was already there', async () => {
  const add = (value) => command('edit', 'echo "token = $V" >> config.py; echo more >> old.py', { env: { V: value } });
  const files = { 'old.py': `token = "${TOKEN}"\n` };
  const project = await inWorktree([add(TOKEN), commit()], { files });
  const { reason } = await project.run();
  expect(reason.details).toMatch(/- config\.py:1 .*$/);
  expect(reason.details).not.toContain(TOKEN);
  project.write({ 'pipeline.yaml': { workspace: 'worktree', stages: [add(`test-${TOKEN}`), commit()] } });
  expect((await project.run()).status).toBe('passed');
});

test('an agent is refused a commit, and one that it slips in is undone with its changes kept', async () => {
  const replies = [bash('echo x > x.txt && git -C . commit -am Direct'), bash('echo x > x.txt; sh slip.sh'), 'Done.'];
  const project = await inWorktree([agent('work'), gate('ask')], {
    files: { 'slip.sh': 'git add -A; git commit -qm Slipped' },
    model: ({ turn }) => replies[turn],
  });
  const view = await project.json('wait', await project.detach());
  expect(project.requests[1].last).toMatch(/commit/i);
  expect([commits(project, view), project.git('-C', view.workspace, 'status', '--short', '--branch')]).toEqual([
    0,
    `## ${view.branch}\n?? x.txt`,
  ]);
  expect((await project.gw('logs', view.id)).stdout).toContain('Its commit was undone');
});

test('a step that leaves the branch fails, and brings nothing of the other along', async () => {
  const project = await inWorktree([command('wander', 'git checkout -q develop'), commit()]);
  project.git('checkout', '--quiet', '-b', 'develop');
  project.write({ 'dev.txt': '' });
  project.git('add', '.');
  project.git('commit', '--quiet', '--message', 'Develop');
  project.git('checkout', '--quiet', 'main');
  const view = await project.run();
  expect(view.reason.message).toContain('it switched to develop');
  expect(project.git('-C', view.workspace, 'status', '--short', '--branch')).toBe(`## ${view.branch}`);
});

test('a nested repository is not committed as an empty folder', async () => {
  const nest =
    'git init -q vendor; git -C vendor -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m x';
  expect((await (await inWorktree([command('nest', nest), commit()])).run()).reason.details).toContain(
    'vendor is a repository of its own',
  );
});

test('killing the engine inside a slow hook commits once', async () => {
  const project = await inWorktree([edit, commit()]);
  hook(project, 'pre-commit', `cd '${project.dir}'; echo ran >> started; until [ -e release ]; do sleep 0.05; done`);
  const id = await project.detach();
  await until(() => project.read('started'));
  for (const pid of Object.values((await world.json('engine', 'status')).pids)) process.kill(pid, 'SIGKILL');
  project.write({ release: '' });
  const view = await project.json('wait', id);
  expect([view.status, commits(project, view), project.lines('started')]).toEqual(['passed', 1, ['ran']]);
});

describe('pr', () => {
  async function withRemote(stages, env) {
    const hub = createHub(world);
    const project = await inWorktree(stages, { pipeline: { loops: { repair: 0 } }, env: { ...hub.env, ...env } });
    return { project, ...hub.attach(project) };
  }
  const skippedCommit = { name: 'again', type: 'commit', when: 'iteration == 2' };
  const pr = (more) => ({ name: 'pr', type: 'pr', title: '--Add it', body: 'Because.', ...more });

  test("opens one pull request although gh's reply is lost, and lists a person's waiver there and in the commit", async () => {
    const failing = command('test', 'false', { on: { fail: { goto: 'edit', loop: 'repair' } } });
    const { project, remote, pulls } = await withRemote(
      [edit, failing, commit({ requires: 'test' }), skippedCommit, pr({ draft: true })],
      { GH_LOSES_REPLY: '1' },
    );
    const id = await project.detach();
    await project.gw('wait', id);
    await project.gw('answer', id, 'waive', '--feedback', 'Flaky\nfor weeks');
    const { status, branch } = await project.json('wait', id);
    const waiver = expect.stringMatching(/test#1, by \S+ \(Flaky for weeks\)/);
    expect([status, project.git('-C', remote, 'log', '-1', '--format=%(trailers:key=Waived)', branch)]).toEqual([
      'passed',
      waiver,
    ]);
    expect(pulls()).toMatchObject([{ head: branch, base: 'main', title: '--Add it', draft: true, body: waiver }]);
    expect((await project.gw('logs', id)).stdout).toContain('The pull request is https://example.com/pull/1');
  });

  test('pushes nothing but what the commit stage made', async () => {
    const { project, remote } = await withRemote([edit, commit(), gate('ask'), pr()]);
    const view = await project.json('wait', await project.detach());
    writeFiles(view.workspace, { 'new.txt': 'unchecked' });
    project.git('-C', view.workspace, 'commit', '--quiet', '--all', '--message', 'By hand');
    await project.gw('approve', view.id);
    expect((await project.json('wait', view.id)).reason.message).toBe('It ended in "stale".');
    expect(project.git('-C', remote, 'for-each-ref')).toBe('');
  });

  test("scans the user's own unpushed commits too, and says that they go along", async () => {
    const { project } = await withRemote([edit, commit(), pr()]);
    project.git('push', '--quiet', 'origin', 'main');
    for (const text of [`token = "${TOKEN}"`, 'removed']) {
      project.write({ 'config.py': text });
      project.git('add', '.');
      project.git('commit', '--quiet', '--message', 'Mine');
    }
    const { code, stdout, stderr } = await project.gw('run', '-f', 'pipeline.yaml');
    expect([code, stdout, stderr]).toEqual([
      1,
      expect.stringMatching(/config\.py:1 .*in commit/),
      expect.stringContaining('publish 2 of your commits'),
    ]);
    expect((await project.gw('verify')).stdout).toContain('changes since origin/main');
  });

  test('a refused push is an outcome, and a missing remote is found at launch', async () => {
    const { project } = await withRemote([edit, commit(), pr()]);
    hook(project, 'pre-push', 'exit 1');
    expect((await project.run()).reason.details).toContain('The push was refused.');
    project.git('remote', 'remove', 'origin');
    expect(await project.gw('run', '-f', 'pipeline.yaml')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no remote "origin"'),
    });
  });
});

describe('named checks', () => {
  const counting = { checks: { test: 'echo ran >> "$COUNT"; test ! -e broken' } };
  const check = (name) => ({ name, type: 'command', check: 'test' });

  test('verify names what a check has made that git does not ignore', async () => {
    const checks = { test: 'mkdir coverage dist empty; touch coverage/a coverage/b dist/a' };
    const project = await world.project({ pipeline: '', files: { 'gatewalk.yaml': { checks }, '.gitignore': 'dist' } });
    project.write({ 'mine.txt': '' });
    expect(await project.gw('verify')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('It made coverage/. Add that to .gitignore'),
    });
  });

  test('one that passed on this very tree is not run again, by a stage or by a guard', async () => {
    const project = await world.project({
      pipeline: { stages: [agent('work'), check('first'), check('second'), edit, check('third')] },
      files: { 'gatewalk.yaml': { ...counting, guards: { before_finish: 'test' } }, '.gitignore': 'count' },
      env: { COUNT: 'count' },
    });
    const { id, status } = await project.run();
    expect([status, project.lines('count')]).toEqual(['passed', ['ran', 'ran']]);
    expect((await project.gw('logs', id)).stdout.match(/already passed/g)).toHaveLength(2);
  });

  test('it runs again when an ignored file, such as a build, has changed', async () => {
    const build = (name, text) => command(name, `mkdir -p build; echo ${text} > build/out`);
    const project = await world.project({
      pipeline: { stages: [build('good', 'ok'), check('first'), build('bad', 'broken'), check('second')] },
      files: { 'gatewalk.yaml': { checks: { test: 'grep -qx ok build/out' } }, '.gitignore': 'build' },
    });
    expect((await project.run()).reason.step).toBe('second#1');
  });

  test('verify runs them and the secret scan with no engine, also as a Stop hook', async () => {
    const project = await world.project({
      pipeline: '',
      files: { 'gatewalk.yaml': { ...counting, base: 'main' } },
      env: { COUNT: '/dev/null', GATEWALK_HOME: '/dev/null/none' },
    });
    expect(await project.gw('verify')).toMatchObject({ code: 0, stdout: expect.stringMatching(/✓ secrets.*\n✓ test/) });
    const objects = project.git('count-objects');
    project.write({ 'new.txt': 'untracked', 'node_modules/a/key.py': `token = "${TOKEN}"\n` });
    expect([(await project.gw('verify')).code, project.git('count-objects')]).toEqual([0, objects]);
    project.git('checkout', '--quiet', '-b', 'feature');
    project.write({ 'config.py': `token = "${TOKEN}"\n`, broken: '' });
    project.git('add', 'config.py');
    project.git('commit', '--quiet', '--message', 'Leak');
    expect(await project.gw('verify')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/✗ secrets[^]*config\.py:1[^]*✗ test/),
    });
    expect((await project.json('verify', 'test')).checks).toMatchObject([{ name: 'test', passed: false }]);

    const hooks = {
      Stop: [{ hooks: [{ type: 'command', command: `node '${join(ROOT, 'dist/gatewalk.cjs')}' verify --hook` }] }],
    };
    project.write({ '.claude/settings.json': JSON.stringify({ hooks }) });
    await world.launch('claude', ['-p', 'Go'], { cwd: project.dir, env: project.env }).done;
    expect(project.requests).toMatchObject([{ turn: 0 }, { last: expect.stringContaining('config.py:1') }]);
  });
});
