import { appendFileSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { createFleet } from '../support/fleet.js';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { TOOLS } from '../support/tools.js';
import { agent, command, gate } from '../support/world.js';

const TOKEN = ['ghp', 'Zq8rT2mW9xK4vB7nC1dF5gH3jL6pS0aYe2Ru'].join('_');
const fleet = await createFleet(({ turn }) =>
  turn === 0 ? bash('echo built > built.txt; echo private-words') : 'Built.',
);
const { world } = fleet;
afterEach(fleet.dismiss);
afterAll(fleet.close);

const inWorktree = (stages, more) => world.project({ pipeline: { workspace: 'worktree', stages, ...more } });
const commit = { name: 'commit', type: 'commit', message: 'Do it' };

test('a teammate reads, edits, answers and lands a run that a worker did, and nobody shares a disk', async () => {
  const project = await inWorktree([
    agent('build'),
    command('plan', 'echo first > "$GATEWALK_ARTIFACT_DIR/plan.md"'),
    gate('ship', { artifacts: ['{artifact_dir}/plan.md'] }),
    command('use', 'cat "$GATEWALK_ARTIFACT_DIR/plan.md" > used.txt; echo "$SAID[$GATEWALK_REMOTE]" >> used.txt', {
      env: { SAID: '{ship.feedback}' },
    }),
    gate('again'),
    { ...commit, requires: 'again' },
  ]);
  const { stdout, stderr } = await project.gw('run', '-f', 'pipeline.yaml', '--detach');
  const id = stdout.trim();
  expect([stderr, (await project.gw('status', id)).stdout]).toEqual(
    Array(2).fill(expect.stringContaining('No worker is polling')),
  );
  await fleet.worker('one');

  const teammate = project.withEnv({ HOME: fleet.newHome() });
  const [{ artifacts, changes }] = (await teammate.json('wait', id)).gates;
  expect([readFileSync(artifacts[0], 'utf8'), changes]).toEqual(['first\n', expect.stringContaining('built.txt')]);
  expect((await teammate.gw('diff', id)).stdout).toContain('+built');
  expect(await teammate.json('runs')).toMatchObject([{ id, status: 'waiting' }]);
  appendFileSync(artifacts[0], 'edited\n');
  expect((await teammate.gw('approve', id, '--feedback', TOKEN)).stderr).toContain('looks like a secret');
  expect((await teammate.gw('approve', id, '--feedback', 'fine')).code).toBe(0);
  await project.gw('wait', id);
  expect((await project.gw('approve', id)).code).toBe(0);

  const { status, branch } = await teammate.json('wait', id);
  expect([status, fleet.git('log', '-1', '--format=%an %s', branch)]).toEqual(['passed', 'Test Do it']);
  expect(await teammate.gw('land', id)).toMatchObject({ code: 0 });
  expect(project.lines('used.txt')).toEqual(['first', 'edited', 'fine[]']);
  expect((await teammate.gw('logs', id)).stdout).toMatch(/build#1 +pass[^]*approve, by \w+: fine/);
  expect(fleet.everything()).not.toMatch(/private-words|ghp_/);
});

test('items spread across the workers, and a stage goes to the one that has its capability', async () => {
  const meeting = mkdtempSync(join(world.root, 'meeting-'));
  const meet = `touch ${meeting}/$WORKER; until [ $(ls ${meeting} | wc -l) -ge 2 ]; do sleep 0.05; done; echo $WORKER > $FILE`;
  const items = ['a', 'b'].map((name) => ({ files: [`${name}.txt`] }));
  const project = await inWorktree([
    { name: 'each', type: 'for_each', items, stages: [command('write', meet, { env: { FILE: '{item.files.0}' } })] },
    command('render', 'cat a.txt b.txt | sort > both.txt; echo $WORKER >> both.txt; echo shared-words', {
      queue: 'gpu',
    }),
    commit,
  ]);
  const slots = ['--slots', '1'];
  await Promise.all([
    fleet.worker('one', { args: slots }),
    fleet.worker('two', { args: slots }),
    fleet.worker('gpu', { args: ['--transcripts', '--queue', 'gpu'] }),
  ]);
  const { id, status, branch } = await project.run();
  expect([status, fleet.git('show', `${branch}:both.txt`)]).toEqual(['passed', 'one\ntwo\ngpu']);
  expect((await project.gw('logs', id, '--stage', 'render')).stdout).toMatch(/^ +shared-words$/m);
});

test('no secret is pushed: not in a commit, a task, a snapshot or an output', async () => {
  await fleet.worker('one', { args: ['--transcripts'], env: { TOKEN } });
  const project = await inWorktree(
    [
      command('leak', 'echo "token=$TOKEN" | tee leak.txt "$GATEWALK_ARTIFACT_DIR/notes.txt" || true'),
      command('mend', 'rm leak.txt; touch fine.txt'),
      commit,
    ],
    { variables: { task: '' } },
  );
  expect(await project.gw('run', '-f', 'pipeline.yaml', `Use ${TOKEN}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('looks like a secret'),
  });
  const { id, status } = await project.run();
  expect([status, (await project.gw('logs', id)).stdout]).toEqual([
    'passed',
    expect.stringContaining('leak.txt:1 looks like a secret'),
  ]);

  for (const text of [TOKEN, 'removed']) {
    project.write({ 'old.txt': text });
    project.git('add', '--all');
    project.git('commit', '--quiet', '--message', 'More');
  }
  expect(await project.gw('run', '-f', 'pipeline.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('old.txt:1 GitHub token'),
  });
  expect(fleet.everything()).not.toContain(TOKEN);
});

test('a run in place waits for its own machine, and a teammate can answer it', async () => {
  await fleet.worker('other');
  const project = await world.project({ pipeline: { stages: [gate('ask'), command('write', 'echo $WORKER > who')] } });
  const id = await project.detach();
  const teammate = project.withEnv({ HOME: fleet.newHome() });
  expect((await teammate.json('status', id)).stalled).toContain('works in place, and cannot move');
  await fleet.worker('own', { home: world.env.HOME });
  await teammate.gw('wait', id);
  await teammate.gw('approve', id);
  expect([(await teammate.json('wait', id)).status, project.lines('who')]).toEqual(['passed', ['own']]);
});

test('files that hold a secret to the end are neither shown nor landed, and the message says why', async () => {
  await fleet.worker('one', { env: { TOKEN } });
  const project = await inWorktree([command('leak', 'echo "token=$TOKEN" > leak.txt')]);
  const { id } = await project.run();
  for (const verb of ['diff', 'land']) expect((await project.gw(verb, id)).stderr).toContain('seem to hold a secret');
});

test('a worker that cannot run an agent says so, and two cannot share a home', async () => {
  const { home } = await fleet.worker('bare', { env: { PATH: TOOLS } });
  expect((await fleet.worker('twin', { home })).output.stderr).toContain('Another worker is using');
  const { status, reason } = await (await inWorktree([agent('work')])).run();
  expect([status, reason.message]).toEqual(['paused', expect.stringContaining('claude is not on PATH')]);
});

test('a worker that is told to stop finishes its step and hands the run on. It serves its health and its metrics', async () => {
  const [metrics, health] = [await getPort({ host: '127.0.0.1' }), await getPort({ host: '127.0.0.1' })].map(
    (port) => `127.0.0.1:${port}`,
  );
  const first = await fleet.worker('first', { args: ['--metrics', metrics, '--health', health] });
  const release = join(mkdtempSync(join(world.root, 'drain-')), 'release');
  const note = 'echo $WORKER >> who.txt';
  const project = await inWorktree([
    command('hold', `${note}; until [ -e ${release} ]; do sleep 0.05; done`),
    command('next', note, { retry: false }),
    commit,
  ]);
  const id = await project.detach();
  await until(async () => (await project.gw('logs', id)).stdout.includes('hold#1'));
  expect((await fetch(`http://${health}/`)).status).toBe(200);
  await until(async () =>
    /gatewalk_slots_in_use\S* 1[^]*gatewalk_steps/.test(await (await fetch(`http://${metrics}/metrics`)).text()),
  );

  first.child.kill('SIGTERM');
  await Promise.all([fleet.worker('second'), until(async () => (await fetch(`http://${health}/`)).status === 503)]);
  writeFileSync(release, '');
  const { status, branch } = await project.json('wait', id);
  expect([status, (await first.done).code, fleet.git('show', `${branch}:who.txt`)]).toEqual([
    'passed',
    0,
    'first\nsecond',
  ]);
});

test('a run that waits for a slot can be cancelled', async () => {
  await fleet.worker('one', { args: ['--queue', 'other'] });
  const project = await inWorktree([command('never', 'true')]);
  const id = await project.detach();
  expect((await project.json('status', id)).stalled).toContain('a worker of the queue "default"');
  expect((await project.json('cancel', id)).status).toBe('cancelled');
});
