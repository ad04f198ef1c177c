import { bash } from '../support/model.js';
import { isRunning, processesOfRun } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { agent, command, createWorld, gate, HOLD, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const counted = (name, more) => command(name, `echo ${name} >> ran`, more);

describe('cancel', () => {
  const STUBBORN = `trap '' TERM INT; nohup sleep 600 >/dev/null 2>&1 & echo $! >> pids; env -i sleep 600 & echo $! >> pids; ${HOLD}`;

  test.each([
    ['an agent', agent('work')],
    ['a command', command('work', STUBBORN)],
  ])('leaves no process of %s, also those that ignore signals', async (_, stage) => {
    const project = await world.project({
      pipeline: { stages: [stage, counted('cleanup', { post: true })] },
      model: () => bash(STUBBORN),
    });
    const run = await project.follow();
    await until(() => project.read('started'));
    expect(processesOfRun(world, run.id).length).toBeGreaterThan(2);
    expect(await project.json('cancel', run.id)).toMatchObject({ status: 'cancelled' });
    expect(processesOfRun(world, run.id)).toEqual([]);
    expect(project.lines('pids').filter(isRunning)).toEqual([]);
    expect((await run.done).code).toBe(1);
    expect(project.read('ran')).toBeUndefined();
    expect((await world.temporal('workflow', 'describe', '--workflow-id', run.id)).stdout).toContain('CANCELED');
  });

  test('stops a step that no activity is attending', async () => {
    const project = await world.project({ pipeline: { stages: [command('work', HOLD)] } });
    const id = await project.detach();
    await until(() => project.read('started'));
    process.kill((await world.json('engine', 'status')).pids.worker, 'SIGKILL');
    expect(await project.json('cancel', id)).toMatchObject({ status: 'cancelled' });
    expect(processesOfRun(world, id)).toEqual([]);
  });

  test('stops the steps of a run that was terminated in Temporal', async () => {
    const project = await world.project({ pipeline: { stages: [command('work', HOLD)] } });
    const id = await project.detach();
    await until(() => project.read('started'));
    await world.temporal('workflow', 'terminate', '--workflow-id', id);
    expect([(await project.gw('cancel', id)).code, processesOfRun(world, id)]).toEqual([0, []]);
  });

  test('ends a paused run, and refuses one that has passed', async () => {
    const project = await world.project({ pipeline: { stages: [gate('ask')] } });
    const id = await project.detach();
    await project.gw('pause', id);
    expect(await project.json('cancel', id)).toMatchObject({ status: 'cancelled' });
    expect(await project.json('resume', id, '--headless')).toMatchObject({ status: 'passed' });
    expect(await project.gw('cancel', id)).toMatchObject({ code: 1, stderr: expect.stringContaining('it is passed') });
  });
});

describe('pause', () => {
  const held = () => world.project({ pipeline: { stages: [command('work', HOLD), counted('after')] } });

  test('lets the working step finish, and starts no other', async () => {
    const project = await held();
    const id = await project.detach();
    await until(() => project.read('started'));
    expect(await project.json('pause', id)).toMatchObject({ status: 'running', halting: 'paused' });
    project.write({ release: '' });
    const { code, stdout } = await project.gw('wait', id, '--json');
    expect([code, statuses(JSON.parse(stdout))]).toEqual([3, { work: 'passed', after: 'pending' }]);
    expect((await project.gw('resume', id)).code).toBe(0);
    expect([project.lines('started'), project.lines('ran')]).toEqual([['started'], ['after']]);
  });

  test('is called off by a resume that comes before it lands', async () => {
    const project = await held();
    const id = await project.detach();
    await until(() => project.read('started'));
    await project.gw('pause', id);
    await project.gw('resume', id, '--detach');
    project.write({ release: '' });
    expect((await project.json('wait', id)).status).toBe('passed');
  });

  test.each(['SIGINT', 'SIGTERM'])(
    '%s stops the agent, counts its cost, and a resume continues its conversation',
    async (signal) => {
      const project = await world.project({
        pipeline: { stages: [agent('work')] },
        model: ({ turn }) => (turn === 0 ? bash(HOLD) : 'Done.'),
      });
      const run = await project.follow();
      await until(() => project.read('started'));
      run.child.kill(signal);
      expect((await run.done).code).toBe(3);
      expect(processesOfRun(world, run.id)).toEqual([]);
      const paused = await project.json('status', run.id);
      expect(paused).toMatchObject({ status: 'paused', costComplete: true, tokens: { input: 100 } });
      expect((await project.json('resume', run.id)).costUsd).toBeCloseTo(2 * paused.costUsd, 6);
      expect(project.requests).toMatchObject([{ turn: 0 }, { last: expect.stringContaining('You were interrupted') }]);
    },
  );

  test('Ctrl-C at a gate, or a closed terminal, only leaves', async () => {
    const project = await world.project({ pipeline: { stages: [command('work', HOLD), gate('ask')] } });
    const first = await project.follow();
    await until(() => project.read('started'));
    first.child.kill('SIGHUP');
    await first.done;
    project.write({ release: '' });
    const second = project.begin('resume', first.id);
    await until(() => second.output.stdout.includes('gatewalk approve'));
    second.child.kill('SIGINT');
    expect((await second.done).code).toBe(3);
    expect((await project.json('status', first.id)).status).toBe('waiting');
  });
});

describe('resume', () => {
  const stages = (check) => [counted('build'), command('check', check, { env: { WHO: '{who}' } }), counted('after')];
  const failed = async () => {
    const project = await world.project({ pipeline: { stages: stages('echo "$WHO" >> ran; test -e fixed') } });
    return { project, id: (await project.run('--var', 'who=me')).id };
  };

  test('any number of them, at once or later, repeats and forgets nothing', async () => {
    const { project, id } = await failed();
    project.write({ fixed: '' });
    const results = await Promise.all([1, 2, 3].map(() => project.gw('resume', '-r', id)));
    expect([...results, await project.gw('resume', id)].map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect(project.lines('ran')).toEqual(['build', 'me', 'me', 'after']);
    expect((await project.json('runs')).filter((run) => run.id === id)).toMatchObject([{ status: 'passed' }]);
  });

  test('refuses changed files by name, and offers the old pipeline or the new', async () => {
    const { project, id } = await failed();
    project.write({ 'pipeline.yaml': { stages: stages('echo "new $WHO" >> ran') } });
    expect(await project.gw('resume', id)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/pipeline\.yaml[^]*--frozen[^]*--reload/),
    });
    expect((await project.json('resume', id, '--frozen')).status).toBe('failed');
    expect((await project.json('resume', id, '--reload')).status).toBe('passed');
    expect(project.lines('ran')).toEqual(['build', 'me', 'me', 'new me', 'after']);
  });

  test('--from goes back, but never past work that has not passed', async () => {
    const { project, id } = await failed();
    expect(await project.gw('resume', id, '--from', 'after')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not got past "check"'),
    });
    project.write({ fixed: '' });
    expect((await project.json('resume', id, '--from', 'build')).status).toBe('passed');
    expect((await project.json('resume', id, '--from', 'after')).status).toBe('passed');
    expect(project.lines('ran')).toEqual(['build', 'me', 'build', 'me', 'after', 'after']);
  });
});

describe('commands', () => {
  test('a timeout is a failing check, and its processes are gone', async () => {
    const project = await world.project({
      pipeline: {
        stages: [
          // With job control, the first sleep has a process group of its own.
          command('slow', '#!/bin/bash\nset -m; sleep 600 & sleep 600', { timeout: '500ms', on: { fail: 'next' } }),
          command('mute', 'echo hi; sleep 600', { idle_timeout: 0.5 }),
        ],
      },
    });
    const view = await project.run();
    expect(statuses(view)).toEqual({ slow: 'waived', mute: 'failed' });
    expect(view.reason.details).toMatch(/without output[^]*hi/);
    expect(processesOfRun(world, view.id)).toEqual([]);
  });

  test('a failure in a parallel block stops the others, and a resume repeats only what had not passed', async () => {
    const members = [
      counted('quick'),
      command('slow', HOLD),
      command('check', 'until [ -e started ] && [ -e ran ]; do sleep 0.05; done; sleep 0.5; test -e release'),
    ];
    const project = await world.project({ pipeline: { stages: [{ parallel: { stages: members } }] } });
    const { id, status } = await project.run();
    expect([status, processesOfRun(world, id)]).toEqual(['failed', []]);
    project.write({ release: '' });
    expect((await project.json('resume', id)).status).toBe('passed');
    expect([project.lines('ran'), project.lines('started')]).toEqual([['quick'], ['started', 'started']]);
  });

  test('a server left holding the output pipe does not hold the step', async () => {
    const project = await world.project({
      pipeline: { stages: [command('serve', 'sleep 600 & echo $! > pid; echo up > /dev/stderr')] },
      git: false,
    });
    expect((await project.run()).status).toBe('passed');
    expect(isRunning(project.read('pid'))).toBe(false);
  });

  test('a script stops at its first failing line', async () => {
    const project = await world.project({ pipeline: { stages: [command('checks', 'false\ntrue\n')] } });
    expect((await project.run()).status).toBe('failed');
  });

  test("a script's #! line is honoured", async () => {
    const project = await world.project({
      pipeline: { stages: [command('bash', '#!/usr/bin/env bash\nif [[ -f pipeline.yaml ]]; then exit 7; fi\n')] },
    });
    expect((await project.run()).reason.details).toContain('exited with 7');
  });

  test('outputs come from this step, and post stages run after a failure', async () => {
    const report = { post: true, env: { A: '{count.n} {count.stdout} {again.status} {run.id}' } };
    const outputs = { n: 'a number' };
    const project = await world.project({
      pipeline: {
        stages: [
          command('count', `echo '{"n": 3}' > "$GATEWALK_OUTPUTS"; echo out; echo err >&2`, { outputs }),
          command('again', 'true', { outputs }),
          command('broken', 'false', { post: true }),
          command('report', 'echo "$A" > report', report),
        ],
      },
      files: { 'out/again/.outputs.json': '{"n": 1}' },
    });
    const view = await project.run('-a', 'out');
    expect(statuses(view)).toEqual({ count: 'passed', again: 'failed', broken: 'failed', report: 'passed' });
    expect(project.lines('report')).toEqual([`3 out failed ${view.id}`]);
  });
});
