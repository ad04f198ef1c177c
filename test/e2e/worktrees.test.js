import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bash, write } from '../support/model.js';
import { until, writeFiles } from '../support/scratch.js';
import { CLI } from '../support/tools.js';
import { agent, command, createWorld, gate, HOLD, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const inWorktree = (stages, more = {}) =>
  world.project({ ...more, pipeline: { workspace: 'worktree', stages, ...more.pipeline } });
const commit = (more) => ({ name: 'commit', type: 'commit', message: 'Change it', ...more });
const readIn = (view, file) =>
  existsSync(join(view.workspace, file)) ? readFileSync(join(view.workspace, file), 'utf8') : undefined;

describe('a worktree', () => {
  test("starts from HEAD with its copies and set-up, and leaves the user's checkout, index and stash alone", async () => {
    const project = await inWorktree(
      [agent('edit'), command('look', 'cat .env a.txt deps/ready > "$GATEWALK_ARTIFACT_DIR/seen"'), commit()],
      {
        name: 'my répo',
        files: {
          'a.txt': 'committed\n',
          '.gitignore': 'deps\n',
          'gatewalk.yaml': { worktree: { setup: 'mkdir deps && echo ready > deps/ready' } },
        },
        model: ({ turn }) => (turn === 0 ? write('new.txt', 'new\n') : 'Done.'),
      },
    );
    project.write({ 'a.txt': 'stashed\n' });
    project.git('stash');
    project.write({ 'a.txt': 'staged\n', '.env': 'KEY=local\n', 'CLAUDE.md': 'An uncommitted house rule.' });
    project.git('add', 'a.txt');
    project.git('checkout', '--quiet', '--detach');
    const state = () => [
      readFileSync(join(project.dir, '.git/index')),
      project.read('a.txt'),
      project.git('stash', 'list'),
      project.git('rev-parse', 'HEAD'),
      project.read('new.txt'),
    ];
    const before = state();

    const { stdout, stderr } = await project.gw('run', '-f', 'pipeline.yaml', 'Añadir a file!', '--json');
    const view = JSON.parse(stdout);
    expect(view).toMatchObject({ status: 'passed', branch: `gatewalk/anadir-a-file-${view.id}` });
    expect(stderr).toContain('without your uncommitted changes to a.txt.');
    expect(state()).toEqual(before);
    expect(readFileSync(join(view.artifactDir, 'seen'), 'utf8')).toBe('KEY=local\ncommitted\nready\n');
    expect(project.requests[0].all).toContain('An uncommitted house rule.');
    expect(project.git('diff', '--name-only', 'HEAD', view.branch)).toBe('new.txt');
    const snapshots = project.git('for-each-ref', '--format=%(objectname)', `refs/gatewalk/${view.id}`).split('\n');
    expect(snapshots.map((tree) => project.git('ls-tree', '--name-only', tree)).join()).not.toMatch(
      /\.env|CLAUDE|deps/,
    );
  });

  test('eight runs start at once in one repository', async () => {
    const project = await inWorktree([command('edit', 'echo $GATEWALK_RUN > mine'), commit()], {
      files: { 'gatewalk.yaml': { commit: { branch: 'work/{pipeline_name}' } } },
    });
    const views = await Promise.all(Array.from({ length: 8 }, () => project.run()));
    expect(views.map(({ status, branch }) => [status, project.git('show', `${branch}:mine`)])).toEqual(
      views.map(({ id }) => ['passed', id]),
    );
  });

  test('has its submodules, and works from a folder inside the repository', async () => {
    const library = await world.project({ pipeline: '', files: { 'lib.txt': 'library\n' } });
    const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'protocol.file.allow', GIT_CONFIG_VALUE_0: 'always' };
    const stages = [
      command('use', 'cp ../vendor/lib.txt used.txt'),
      commit(),
      command('edit', 'echo more >> ../vendor/lib.txt'),
      commit({ name: 'again' }),
    ];
    const project = await inWorktree(stages, { env, files: { 'app/keep': '' } });
    project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.dir, 'vendor');
    project.git('commit', '--quiet', '--message', 'Add a submodule');
    const view = await project.run('-d', 'app');
    expect(project.git('show', `${view.branch}:app/used.txt`)).toBe('library');
    expect(view.reason).toMatchObject({
      step: 'again#1',
      details: expect.stringContaining('inside the submodule vendor'),
    });
    expect(await project.json('clean', view.id)).toMatchObject([
      { removed: false, message: expect.stringContaining('only copy of the work in vendor') },
    ]);
  });

  test('a failing set-up has its own error, before any spend', async () => {
    const project = await inWorktree([agent('edit')], {
      files: { 'gatewalk.yaml': { worktree: { setup: 'echo no network; false' } } },
    });
    const view = await project.run();
    expect(view).toMatchObject({
      status: 'failed',
      reason: { message: expect.stringContaining('set-up command'), details: expect.stringContaining('no network') },
    });
    expect([statuses(view), project.requests]).toEqual([{ edit: 'pending' }, []]);
  });

  test.each([
    ['has no commit yet', (project) => project.git('checkout', '--quiet', '--orphan', 'empty')],
    ['A merge is in progress', (project) => project.write({ '.git/MERGE_HEAD': project.git('rev-parse', 'HEAD') })],
    ['needs a git repository', (project) => rmSync(join(project.dir, '.git'), { recursive: true })],
    ['does not know who you are', (project) => project.git('config', 'user.name', '')],
  ])('is refused, naming the cause: %s', async (message, spoil) => {
    const project = await inWorktree([commit()]);
    spoil(project);
    expect(await project.gw('run', '-f', 'pipeline.yaml')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

describe('snapshots', () => {
  test('give the diff of a run and of a stage, with tracked but ignored files, and without newly ignored ones', async () => {
    const stages = [
      command('one', 'echo 1 >> forced.log; mkdir junk; echo x > junk/x'),
      command('two', 'echo junk >> .gitignore; echo 2 > "twö words"'),
    ];
    const project = await world.project({
      pipeline: { stages },
      files: { '.gitignore': '*.log\nout\n', 'forced.log': '0\n' },
    });
    project.git('add', '--force', 'forced.log');
    project.write({ 'mine.txt': 'from before the run' });
    const { id } = await project.run('-a', 'out/run');
    project.write({ 'later.txt': 'from after it' });
    const paths = async (...args) =>
      (await project.json('diff', id, ...args)).flatMap(({ files }) => files.map(({ path }) => path));
    expect(await paths()).toEqual(['.gitignore', 'forced.log', 'twö words']);
    expect(await paths('--stage', 'one')).toEqual(['forced.log', 'junk/x']);
    project.write({ patch: (await project.gw('diff', id)).stdout });
    project.git('apply', '--reverse', 'patch');
    expect([project.read('forced.log'), project.read('twö words')]).toEqual(['0\n', undefined]);
  });

  test('work outside git too, and leave nothing there', async () => {
    const project = await world.project({ pipeline: { stages: [command('edit', 'echo hi > a.txt')] }, git: false });
    expect((await project.gw('diff', (await project.run()).id)).stdout).toContain('+hi');
    expect(existsSync(join(project.dir, '.git'))).toBe(false);
  });

  test.each([{ read_only: true }, { protect: ['a.txt'] }])(
    'are needed for %j, which is refused without them',
    async (rule) => {
      const project = await world.project({ pipeline: { stages: [command('look', 'true', rule)] }, git: false });
      const { stderr } = await project.withEnv({ PATH: '/nowhere' }).gw('run', '-f', 'pipeline.yaml');
      expect(stderr).toContain('"look" cannot be held to its files, because git is not on PATH.');
    },
  );

  test('"reset" returns the files to before the stage first ran, and keeps the discarded attempt', async () => {
    const project = await inWorktree(
      [
        command('plan', 'echo plan > plan.txt'),
        command('build', 'echo $GATEWALK_STEP >> log.txt; touch "made-$GATEWALK_STEP"; rm -f old.txt'),
        commit(),
        command('review', 'test -e "made-build#3"', { on: { fail: { goto: 'build', loop: 'again', reset: true } } }),
      ],
      { files: { 'old.txt': 'old' } },
    );
    const view = await project.run();
    expect(['log.txt', 'plan.txt', 'made-build#1'].map((file) => readIn(view, file))).toEqual([
      'build#3\n',
      'plan\n',
      undefined,
    ]);
    expect(project.git('rev-list', '--count', `main..${view.branch}`)).toBe('1');
    project.git('gc', '--quiet', '--prune=now');
    const [, discarded] = /kept as (\S+)/.exec((await project.gw('logs', view.id)).stdout);
    expect(project.git('show', `${discarded}:log.txt`)).toBe('build#1');
  });

  test('"resume --from" has the files as the stages before left them', async () => {
    const stages = [
      command('build', 'echo b >> log'),
      command('test', 'test $(wc -l < log) = 2', { on: { fail: { goto: 'build', loop: 'again' } } }),
      command('polish', 'echo p >> log'),
    ];
    const project = await inWorktree(stages);
    const view = await project.run();
    writeFiles(view.workspace, { stray: 'by hand' });
    expect((await project.json('resume', view.id, '--from', 'test')).status).toBe('passed');
    expect([readIn(view, 'log'), readIn(view, 'stray')]).toEqual(['b\nb\np\n', undefined]);
  });
});

describe('in place', () => {
  test('two live runs cannot share an artifact folder', async () => {
    const project = await world.project({ pipeline: { stages: [gate('ask')] } });
    const results = await Promise.all(
      [1, 2].map(() => project.gw('run', '-f', 'pipeline.yaml', '-p', 'shop', '--detach')),
    );
    const id = results.find(({ code }) => code === 0).stdout.trim();
    expect(results.filter(({ code }) => code !== 0)).toMatchObject([
      { stderr: expect.stringContaining(`Run ${id} is using the artifact folder`) },
    ]);
    await project.gw('cancel', id);
    await project.detach('-p', 'shop');
    expect((await project.gw('resume', id)).stderr).toContain('is using the artifact folder');
  });

  test('a commit needs a clean start', async () => {
    const project = await world.project({
      pipeline: { stages: [command('edit', 'echo new > new.txt; echo a > "$GATEWALK_ARTIFACT_DIR/a"'), commit()] },
    });
    project.write({ 'mine.txt': 'mine', '.env': 'KEY=local' });
    expect((await project.gw('run', '-f', 'pipeline.yaml')).stderr).toContain(
      'must start clean, or it would commit your changes to mine.txt.',
    );
    rmSync(join(project.dir, 'mine.txt'));
    expect(await project.run('-a', 'out')).toMatchObject({ status: 'passed', branch: 'main' });
    expect([project.git('show', '--name-only', '--format=%s'), project.git('status', '--short')]).toEqual([
      'Change it\n\nnew.txt',
      '?? .env\n?? out/',
    ]);
  });

  test("a step's commit is undone, and the user's own stands", async () => {
    const stages = [
      command('slip', 'echo x > slipped; git add slipped; git commit -qm Slipped'),
      command('hold', HOLD),
      gate('ask'),
      commit(),
    ];
    const project = await world.project({ pipeline: { stages } });
    const id = await project.detach();
    await until(() => project.read('started'));
    project.git('commit', '--quiet', '--allow-empty', '--message', 'Mine');
    project.write({ release: '' });
    await project.gw('wait', id);
    expect([project.git('log', '--format=%s'), project.read('slipped')]).toEqual(['Mine\nStart', 'x\n']);
  });
});

describe('land', () => {
  const checked = [
    command('edit', 'echo new > new.txt'),
    command('test', 'test ! -e "$BAD"', { env: { BAD: 'bad.txt' } }),
    commit({ requires: 'test' }),
  ];
  function moveOn(project, files) {
    project.write(files);
    project.git('add', '--all');
    project.git('commit', '--quiet', '--message', 'Meanwhile');
  }

  test('fast-forwards, keeps uncommitted edits, and does nothing twice', async () => {
    const project = await inWorktree(checked, { files: { 'a.txt': 'a' } });
    const { id, branch } = await project.run();
    project.write({ 'a.txt': 'edited', 'new.txt': 'in the way' });
    expect(await project.gw('land', id)).toMatchObject({ code: 1, stderr: expect.stringContaining('new.txt') });
    rmSync(join(project.dir, 'new.txt'));
    expect(await project.json('land', id)).toMatchObject({
      landed: true,
      onto: 'main',
      checked: [],
      commit: project.git('rev-parse', branch),
    });
    expect([project.read('a.txt'), project.read('new.txt')]).toEqual(['edited', 'new\n']);
    expect((await project.json('land', id)).landed).toBe(false);
  });

  test('with no id, takes the run that has not landed', async () => {
    const project = await inWorktree([command('edit', 'echo x >> new.txt'), commit()]);
    for (const lines of ['x\n', 'x\nx\n']) {
      await project.run();
      expect([(await project.gw('land')).code, project.read('new.txt')]).toEqual([0, lines]);
    }
  });

  test('checks the merged tree when the branch has moved, and changes nothing if that fails or conflicts', async () => {
    const project = await inWorktree(checked);
    const { id } = await project.run();
    for (const [files, message] of [
      [{ 'bad.txt': '' }, 'on the merged files, "test" exited with 1'],
      [{ 'new.txt': 'other' }, 'conflicts with your branch in new.txt'],
    ]) {
      moveOn(project, files);
      expect(await project.gw('land', id)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
      expect([project.git('log', '-1', '--format=%s'), project.git('status', '--short')]).toEqual(['Meanwhile', '']);
      project.git('reset', '--quiet', '--hard', 'HEAD~');
    }
    moveOn(project, { 'fine.txt': '' });
    expect(await project.json('land', id, '--squash')).toMatchObject({ landed: true, checked: ['test'] });
    expect(project.git('log', '--format=%s')).toBe('Change it\nMeanwhile\nStart');
    expect((await project.json('land', id)).landed).toBe(false);
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(2);
  });

  test('refuses what was edited after the run passed, when nothing can check it', async () => {
    const project = await inWorktree([command('edit', 'echo new > new.txt')]);
    const view = await project.run();
    writeFiles(view.workspace, { 'new.txt': 'unseen' });
    expect(await project.gw('land', view.id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('new.txt changed after the run passed'),
    });
    writeFiles(view.workspace, { 'new.txt': 'new\n' });
    expect((await project.json('land', view.id)).landed).toBe(true);
  });

  test("puts the merged tree to the project's other checks when the run's own was waived", async () => {
    const stages = [
      command('edit', 'echo new > new.txt'),
      { name: 'test', type: 'command', check: 'test', on: { fail: 'next' } },
      commit(),
    ];
    const project = await inWorktree(stages, {
      files: { 'gatewalk.yaml': { checks: { test: 'false', lint: 'true' } } },
    });
    const { id } = await project.run();
    moveOn(project, { other: '' });
    expect((await project.json('land', id)).checked).toEqual(['lint']);
  });

  test("commits for a pipeline that has no commit stage, with the project's checks, and refuses a run that has not passed", async () => {
    const project = await inWorktree([command('edit', 'echo new > new.txt'), gate('ask')], {
      files: { 'gatewalk.yaml': { checks: { both: 'test -e new.txt -a -e other' } } },
    });
    const id = await project.detach('Add a file');
    await project.gw('wait', id);
    expect(await project.gw('land', id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('only a passed run'),
    });
    await project.gw('approve', id);
    await project.gw('wait', id);
    await project.gw('clean', id);
    moveOn(project, { other: '' });
    expect(await project.json('land', id)).toMatchObject({ landed: true, checked: ['both'] });
    expect(project.git('log', '-1', '--format=%s', 'HEAD^2')).toBe('Add a file');
  });
});

test('clean removes finished worktrees, and loses no work', async () => {
  const make =
    'echo work > work.txt; mkdir -p out node_modules; echo report > out/report; echo x > node_modules/x; echo MORE=1 >> .env';
  const project = await inWorktree(
    [command('edit', make), gate('ask'), command('read', 'cat work.txt hand.txt out/report .env')],
    { files: { '.gitignore': 'out\nnode_modules\n.env\n' } },
  );
  project.write({ '.env': 'KEY=1\n' });
  const view = await project.json('wait', await project.detach());
  const cleaned = async () => (await project.json('clean')).filter(({ id }) => id === view.id);
  expect(await cleaned()).toEqual([]);
  await project.gw('cancel', view.id);
  writeFiles(view.workspace, { 'hand.txt': 'by hand\n' });
  // As a `land` that was killed leaves it.
  const scratch = view.workspace.replace('/files/', '/landing-x/');
  project.git('worktree', 'add', '--quiet', '--detach', scratch);
  expect(await cleaned()).toMatchObject([{ removed: true }]);
  expect([existsSync(scratch), project.git('worktree', 'list').split('\n').length]).toEqual([false, 1]);
  expect([existsSync(view.workspace), project.git('branch', '--list', 'gatewalk/*')]).toEqual([false, '']);

  project.git('gc', '--quiet', '--prune=now');
  expect((await project.gw('diff', view.id)).stdout).toMatch(/\+by hand[^]*\+work/);
  expect((await project.json('resume', view.id, '--headless')).status).toBe('passed');
  expect((await project.gw('logs', view.id, '--stage', 'read')).stdout).toMatch(
    /work\s+by hand\s+report\s+KEY=1\s+MORE=1/,
  );
  expect(readIn(view, 'node_modules/x')).toBeUndefined();
});

describe('read-only and scope, on the tree', () => {
  const VERDICTS = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };

  test.each([
    ['worktree', undefined],
    ['in_place', 'x\n'],
  ])("a reviewer's verdict is void if it changed the tree by any means (%s)", async (workspace, left) => {
    const replies = [bash('node -e \'require("fs").writeFileSync("sneaky.txt", "x\\n")\'')];
    const project = await world.project({
      pipeline: { workspace, stages: [agent('review', { read_only: true, verdicts: VERDICTS })] },
      model: () => replies.shift() ?? 'VERDICT: PASS',
    });
    const view = await project.run();
    expect(view).toMatchObject({
      status: 'failed',
      reason: { message: expect.stringContaining('read-only, and sneaky.txt changed') },
    });
    expect(readIn(view, 'sneaky.txt')).toBe(left);
    expect((await project.json('resume', view.id)).status).toBe('passed');
    expect(project.requests.at(-1).turn).toBe(0);
  });

  test("the run's own log in the project is not held against a read-only step", async () => {
    const project = await world.project({
      pipeline: { stages: [command('look', 'until grep -q look run.log; do sleep 0.05; done', { read_only: true })] },
    });
    const script = `node '${CLI}' run -f pipeline.yaml > run.log`;
    expect((await world.launch('sh', ['-c', script], { cwd: project.dir }).done).code).toBe(0);
  });

  test('the question names many files that are out of scope by their folders', async () => {
    const litter = 'mkdir .nyc coverage; touch .nyc/1 .nyc/2 coverage/1 coverage/2 coverage/3 log; seq 100';
    const project = await inWorktree([command('test', litter, { scope: [] })]);
    const { id, gates } = await project.json('wait', await project.detach());
    expect(gates[0].prompt).toContain('(Out of scope: .nyc/, coverage/, log)');
    await project.gw('cancel', id);
  });

  test('edits outside a scope from an earlier stage stay named until they are put back', async () => {
    const plan = command('plan', `echo '{"files": ["src/[id].js", "docs/"]}' > "$GATEWALK_OUTPUTS"`, {
      outputs: ['files'],
    });
    const rounds = [
      'mkdir -p src docs; touch "src/[id].js" docs/a.md stray.txt; echo x >> keep.txt',
      'git checkout keep.txt',
      'rm stray.txt',
    ];
    const project = await inWorktree([plan, agent('build', { scope: '{plan.files}' })], {
      files: { 'keep.txt': 'keep\n' },
      model: ({ turn }) => (turn === 0 ? bash(rounds.shift()) : 'Done.'),
    });
    const id = await project.detach();
    for (const strays of ['- keep.txt\n- stray.txt\n\n', 'allows it:\n- stray.txt\n\n']) {
      const { gates } = await project.json('wait', id);
      expect(gates).toMatchObject([
        {
          choices: ['accept', 'retry', 'abort'],
          findings: { text: expect.stringContaining(strays) },
          changes: expect.stringContaining('stray.txt'),
        },
      ]);
      await project.gw('answer', id, 'retry');
    }
    expect(await project.json('wait', id)).toMatchObject({ status: 'passed', waivers: [] });
    expect(project.requests[0].all).toContain('## Scope\n\nChange only these files:\n\n- src/[id].js\n- docs/');
  });

  test('a protected file can be accepted by a person or routed, and is never accepted headless', async () => {
    const edit = (name, more) => command(name, `echo ${name} >> a.test.js`, more);
    const stages = [
      edit('one'),
      edit('two', { on: { out_of_scope: 'next' } }),
      command('say', 'echo "$V"', { env: { V: '{two.out_of_scope}' } }),
    ];
    const project = await world.project({ pipeline: { protect: '*.test.js', stages } });
    expect((await project.run('--headless')).status).toBe('failed');
    const id = await project.detach();
    await project.gw('wait', id);
    await project.gw('answer', id, 'accept');
    expect(await project.json('wait', id)).toMatchObject({ status: 'passed', waivers: ['one#1', 'two#1'] });
    expect((await project.gw('logs', id, '--stage', 'say')).stdout).toContain('- a.test.js');
  });
});
