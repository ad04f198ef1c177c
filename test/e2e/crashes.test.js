import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash } from '../support/model.js';
import { claimsOf, isRunning, jobOf, processesOfRun } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { agent, command, createWorld, gate, HOLD, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const kill = (pid) => process.kill(pid, 'SIGKILL');

/** An agent that holds in its second tool call. */
const heldAgent = () =>
  world.project({
    pipeline: { stages: [agent('work'), command('after', 'echo ran >> after')] },
    model: ({ turn, last }) =>
      last.includes('You were interrupted') ? 'Done.' : [bash('echo one >> effects'), bash(HOLD), 'Done.'][turn],
  });

const heldCommand = (more) =>
  world.project({
    pipeline: {
      stages: [
        command('before', 'echo ran >> before'),
        command('work', HOLD, more),
        command('after', 'echo ran >> after'),
      ],
    },
  });

test.each([
  ['the CLI', ['cli']],
  ['the worker', ['worker']],
  ['the server', ['server']],
  ['the CLI, the worker and the server', ['cli', 'worker', 'server']],
  ['those and the supervisor', ['supervisor', 'cli', 'worker', 'server']],
])('SIGKILL of %s repeats no model request and no command', async (_, victims) => {
  const projects = [await heldAgent(), await heldCommand()];
  const runs = [await projects[0].follow(), await projects[1].follow()];
  await until(() => projects.every((project) => project.read('started')));

  // The agent's step has been going for a while; the command's may be only moments old.
  await until(async () =>
    (await world.temporal('workflow', 'describe', '--workflow-id', runs[0].id)).stdout.includes('LastHeartbeatDetails'),
  );
  const { pids } = await world.json('engine', 'status');
  for (const victim of victims) (victim === 'cli' ? runs.map(({ child }) => child.pid) : [pids[victim]]).forEach(kill);
  // One ends while the engine is down. The other is still working when it is back.
  projects[0].write({ release: '' });
  await world.gw('status', runs[1].id);
  projects[1].write({ release: '' });

  for (const [index, project] of projects.entries()) {
    const { code } = await (victims.includes('cli') ? project.gw('wait', runs[index].id) : runs[index].done);
    expect({ code, started: project.lines('started'), after: project.lines('after') }).toEqual({
      code: 0,
      started: ['started'],
      after: ['ran'],
    });
  }
  expect(projects[0].requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
  expect(projects[0].lines('effects')).toEqual(['one']);
  expect(projects[1].lines('before')).toEqual(['ran']);
  expect((await world.json('status', runs[0].id)).tokens.input).toBe(300);
});

test('a follower brings back an engine whose supervisor was killed, and leaves no orphan', async () => {
  const project = await heldCommand();
  const run = await project.follow();
  await until(() => project.read('started'));
  const { pids } = await world.json('engine', 'status');
  kill(pids.supervisor);
  project.write({ release: '' });
  await until(() => !isRunning(pids.server) && !isRunning(pids.worker));
  expect((await run.done).code).toBe(0);
});

test.each(['agent', 'shim'])(
  'SIGKILL of the %s resumes the conversation, and reaps its tools first',
  async (victim) => {
    const project = await heldAgent();
    const id = await project.detach();
    await until(() => project.read('started'));
    const transcripts = `${world.env.HOME}/.claude/projects`;
    const isSaved = async () => (await world.launch('grep', ['-rlF', '-e', project.dir, transcripts]).done).stdout;
    await until(
      async () =>
        (await world.launch('grep', ['-qF', 'until [ -e release', ...(await isSaved()).trim().split('\n')]).done)
          .code === 0,
    );
    const before = processesOfRun(world, id);
    kill(victim === 'agent' ? jobOf(world, id).pid : claimsOf(world, id)[0].shim.pid);

    const view = await project.json('wait', id);
    expect(view.status).toBe('passed');
    expect(project.requests).toMatchObject([
      { turn: 0 },
      { turn: 1 },
      { last: expect.stringContaining('You were interrupted') },
    ]);
    expect(project.requests[2].all).toContain('Do the work stage.');
    expect(project.lines('effects')).toEqual(['one']);
    expect(before.filter(({ pid }) => isRunning(pid))).toEqual([]);
    expect(view.costComplete).toBe(false);
  },
);

test('an agent whose conversation is lost starts afresh, and is told so', async () => {
  const project = await world.project({
    pipeline: { stages: [agent('work')] },
    env: { CLAUDE_CONFIG_DIR: `${world.root}/forgetful` },
    model: ({ all }) => (all.includes('## Earlier Attempt') ? 'Done.' : bash(HOLD)),
  });
  const id = await project.detach();
  await until(() => project.read('started'));
  await project.gw('pause', id, '--now');
  await world.launch('rm', ['-r', `${world.root}/forgetful/projects`]).done;
  expect((await project.json('resume', id)).status).toBe('passed');
  expect(project.requests.map(({ turn }) => turn)).toEqual([0, 0]);
});

test('a command that is killed runs again', async () => {
  const project = await heldCommand();
  const id = await project.detach();
  await until(() => project.read('started'));
  kill(jobOf(world, id).pid);
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(project.lines('started')).toHaveLength(2);
});

test('a command with "retry: false" asks a person instead', async () => {
  const project = await heldCommand({ retry: false });
  const id = await project.detach();
  await until(() => project.read('started'));
  kill(claimsOf(world, id).at(-1).shim.pid);
  expect((await project.json('wait', id)).gates).toMatchObject([
    { id: 'work#1/cut-off#1', choices: ['retry', 'waive', 'abort'] },
  ]);
  expect(processesOfRun(world, id)).toEqual([]);
  await project.gw('answer', id, 'waive');
  expect(statuses(await project.json('wait', id))).toEqual({ before: 'passed', work: 'waived', after: 'passed' });
  expect(project.lines('started')).toHaveLength(1);
});

test('a run that was terminated in Temporal resumes, and attaches to its working step', async () => {
  const project = await heldCommand();
  const id = await project.detach();
  await until(() => project.read('started'));
  await world.temporal('workflow', 'terminate', '--workflow-id', id);
  expect(await project.json('status', id)).toMatchObject({
    status: 'cancelled',
    reason: { message: 'It was terminated in Temporal.' },
  });
  await project.gw('resume', id, '--detach');
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
  expect([project.lines('before'), project.lines('started')]).toEqual([['ran'], ['started']]);
});

test('a run whose task the server has lost goes on by itself, with its answer and with no step repeated', async () => {
  const stages = [{ parallel: [command('work', HOLD), gate('ask')] }, command('after', 'echo ran >> after')];
  const project = await world.project({ pipeline: { stages: [command('before', 'echo ran >> before'), ...stages] } });
  const { id } = await project.json('wait', await project.detach());
  await until(() => project.read('started'));
  const { supervisor, server, worker } = (await world.json('engine', 'status')).pids;
  process.kill(worker, 'SIGSTOP');
  const answering = project.begin('approve', id);
  await until(async () => (await world.temporal('workflow', 'show', '--workflow-id', id)).stdout.includes('Signaled'));
  [answering.child.pid, supervisor, server, worker].forEach(kill);
  await until(() => !isRunning(server));
  const queues = ['tasks', 'tasks_v2', 'transfer_tasks', 'timer_tasks'].map((table) => `DELETE FROM ${table};`);
  expect((await world.launch('sqlite3', [join(world.store, 'engine/temporal.db'), ...queues]).done).code).toBe(0);

  await world.gw('engine', 'start');
  await until(
    () => readFileSync(join(world.store, 'runs', id, 'record.jsonl'), 'utf8').includes('gate_answered'),
    90_000,
  );
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(['before', 'started', 'after'].map((file) => project.lines(file).length)).toEqual([1, 1, 1]);
  expect((await project.json('runs')).find((run) => run.id === id).status).toBe('passed');
}, 150_000);
