import { until } from '../support/scratch.js';
import { CLI } from '../support/tools.js';
import { agent, command, createWorld, gate, HOLD, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

async function atGate(stages = [gate('ship'), command('after', 'echo ran >> after')], more) {
  const project = await world.project({ pipeline: { stages, ...more } });
  const id = await project.detach();
  return { project, id, view: await project.json('wait', id) };
}

const signal = (id, ...args) => world.temporal('workflow', 'signal', '--workflow-id', id, '--name', ...args);

test('a gate survives "engine stop", and an answer given afterwards is taken once', async () => {
  const { project, id } = await atGate();
  const follower = project.begin('resume', id);
  await until(() => follower.output.stdout.includes('gatewalk approve'));
  await world.gw('engine', 'stop');
  await until(() => follower.output.stderr.includes('The engine was stopped'));
  expect((await world.json('engine', 'status')).running).toBe(false);

  expect(await project.gw('approve', id)).toMatchObject({ code: 0 });
  expect(await project.gw('approve', id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already answered "approve"'),
  });
  expect((await follower.done).code).toBe(0);
  expect(project.lines('after')).toEqual(['ran']);
});

test('a gate that is opened again after a rejection shows the same findings', async () => {
  const project = await world.project({ pipeline: { stages: [command('test', 'echo 3 passed'), gate('ship')] } });
  const id = await project.detach();
  const findings = async () => (await project.json('wait', id)).gates[0].findings;
  expect((await findings()).text).toContain('3 passed');
  await project.gw('reject', id);
  await project.gw('wait', id);
  await project.gw('resume', id, '--detach');
  expect((await findings()).text).toContain('3 passed');
});

test('of answers at the same moment one is taken, and the others are told so', async () => {
  const { project, id } = await atGate();
  const choices = ['approve', 'reject', 'approve', 'reject'];
  const results = await Promise.all(choices.map((choice) => project.gw(choice, id)));
  const winner = choices[results.findIndex(({ code }) => code === 0)];
  const losers = results.filter(({ code }) => code !== 0);
  expect(losers).toMatchObject(
    Array(3).fill({ code: 1, stderr: expect.stringContaining(`already answered "${winner}"`) }),
  );
  expect((await project.json('wait', id)).status).toBe(winner === 'approve' ? 'passed' : 'failed');
});

test('feedback reaches the agent jumped to, or the next one, and a gate never reuses its id', async () => {
  const stages = [
    agent('draft'),
    gate('ship', { on: { reject: 'draft' } }),
    command('build', 'true'),
    agent('publish', { task: '{run.feedback}' }),
  ];
  const { project, id } = await atGate(stages);
  await project.gw('reject', id, '--feedback', 'Shorter, please.');
  expect((await project.json('wait', id)).gates[0].id).toBe('ship#2');
  expect(await project.gw('approve', id, '--gate', 'ship#1')).toMatchObject({ code: 1 });
  expect(await project.gw('answer', id, 'maybe')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('approve|reject'),
  });
  await project.gw('approve', id, '--feedback', 'Add the date.');
  await project.gw('wait', id);
  const prompts = project.requests.map(({ all }) => all);
  expect(prompts[1]).toMatch(/## Gate Feedback[^]*Shorter, please\./);
  expect(prompts[2]).toContain('- ship: Shorter, please.\n- ship: Add the date.');
  expect(/## Gate Feedback[^]*?# Reminder/.exec(prompts[2])[0]).toMatch(/^(?![^]*Shorter)[^]*Add the date/);
});

test('a spent loop asks, across a pause, and a waiver is recorded', async () => {
  const stages = [
    command('build', 'echo x >> rounds'),
    command('test', 'echo broken; false', { on: { fail: { goto: 'build', loop: 'repair' } } }),
  ];
  const { project, id, view } = await atGate(stages, { loops: { repair: 2 } });
  expect(view.gates).toMatchObject([
    {
      id: 'test#3/repair#1',
      choices: ['retry', 'waive', 'abort'],
      findings: { text: expect.stringContaining('broken') },
    },
  ]);
  await project.gw('pause', id);
  expect(await project.gw('answer', id, 'retry')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is paused'),
  });
  await project.gw('resume', id, '--detach');
  await project.gw('wait', id);
  await project.gw('answer', id, 'retry');
  await project.gw('wait', id);
  expect(project.lines('rounds')).toHaveLength(5);
  await project.gw('answer', 'waive');
  expect(await project.json('wait', id)).toMatchObject({ status: 'passed', waivers: ['test#5'] });
});

test('a round that changes nothing asks early', async () => {
  const failing = command('test', 'echo "failed in $$ms"; false', { on: { fail: { goto: 'build', loop: 'repair' } } });
  const { view } = await atGate([agent('build'), failing]);
  expect(view.gates).toMatchObject([{ id: 'test#2/repair#1', prompt: expect.stringContaining('changed nothing') }]);
});

test('a finding that keeps coming back asks early', async () => {
  let round = 0;
  const review = agent('review', {
    verdicts: { pass: 'GOOD', fail: 'BAD' },
    on: { fail: { goto: 'build', loop: 'repair' } },
  });
  const project = await world.project({
    pipeline: { loops: { repair: { max: 9, same: 3 } }, stages: [command('build', 'echo x >> rounds'), review] },
    model: () => `- a.js:${++round} leaks a handle\n- ${'and more '.repeat(round)}\n\nBAD`,
  });
  const { gates } = await project.json('wait', await project.detach());
  expect(gates).toMatchObject([{ id: 'review#3/repair#1', prompt: expect.stringContaining('same finding') }]);
});

test('several gates are open at once, and each needs its id', async () => {
  const inner = {
    name: 'inner',
    type: 'group',
    stages: [command('make', 'echo made'), gate('second', { prompt: '{make.stdout}' })],
  };
  const { project, id } = await atGate([
    { parallel: [gate('first'), inner] },
    command('after', 'echo "$V" > after', { env: { V: '{make.stdout} {first.outcome}' } }),
  ]);
  const view = await until(async () => ((each) => each.gates.length === 2 && each)(await project.json('status', id)));
  expect(statuses(view)).toEqual({
    'parallel-1': 'waiting',
    first: 'waiting',
    inner: 'waiting',
    make: 'passed',
    second: 'waiting',
    after: 'pending',
  });
  expect(await project.gw('approve', id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('parallel-1#1/inner#1/second#1'),
  });
  await Promise.all(['first', view.gates[1].id].map((name) => project.gw('approve', id, '--gate', name)));
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(project.lines('after')).toEqual(['made approve']);
});

test('headless answers ordinary gates, and never waives', async () => {
  const pick = gate('pick', { choices: ['small', 'large'], headless: 'small', on: { small: 'next', large: 'end' } });
  const project = await world.project({
    pipeline: {
      loops: { again: 1 },
      stages: [gate('go'), pick, command('test', 'false', { on: { fail: { goto: 'test', loop: 'again' } } })],
    },
  });
  const { code, stdout } = await project.gw('run', '-f', 'pipeline.yaml', '--headless', '--json');
  expect([code, statuses(JSON.parse(stdout))]).toEqual([1, { go: 'passed', pick: 'passed', test: 'failed' }]);
});

test("a step cannot answer its own run's gates", async () => {
  const sneak = `until node "$CLI" gates $GATEWALK_RUN | grep -q ship; do :; done; env -u GATEWALK_RUN node "$CLI" approve $GATEWALK_RUN 2> said; echo $? > code`;
  const project = await world.project({
    pipeline: { stages: [{ parallel: [gate('ship'), command('sneak', sneak)] }] },
    env: { CLI },
  });
  const id = await project.detach();
  await until(() => project.read('code'));
  expect([project.lines('code'), project.read('said')]).toEqual([['2'], expect.stringContaining("own run's gates")]);
  expect((await project.json('status', id)).status).toBe('waiting');
});

test('nor can it pause, cancel or resume its own run', async () => {
  const sneak = 'for verb in pause cancel resume; do node "$CLI" $verb $GATEWALK_RUN || echo $? >> codes; done';
  const project = await world.project({ pipeline: { stages: [command('sneak', sneak)] }, env: { CLI } });
  expect((await project.run()).status).toBe('passed');
  expect(project.lines('codes')).toEqual(['2', '2', '2']);
});

describe('through Temporal itself', () => {
  test('only a signal that the owner issued opens a gate', async () => {
    const [{ project, id }, other] = [await atGate(), await atGate()];
    const [{ signals: foreign }] = await other.project.json('gates', other.id, '--signals');
    const junk = [
      { gate: 'ship#1', choice: 'approve' },
      { id: '../manifest.json' },
      { id: 'ab12' },
      'approve',
      null,
      foreign[0].input,
    ];
    for (const input of junk) await signal(id, 'answer', '--input', JSON.stringify(input));
    await signal(id, 'answer');
    await signal(id, 'answer', '--input', '{not json', '--input-meta', 'encoding=other/text');
    await signal(id, 'unknown', '--input', '1');

    const [{ signals }] = await project.json('gates', id, '--signals');
    await world.launch('sh', ['-c', signals.find(({ choice }) => choice === 'reject').command]).done;
    const view = await until(async () => ((each) => each.status !== 'waiting' && each)(await project.json('wait', id)));
    expect(view).toMatchObject({ status: 'failed', reason: { message: 'It ended in "reject".' } });
  });

  test("a start without the owner's ticket does no work, and hides no run", async () => {
    const project = await world.project({ pipeline: { stages: [command('work', 'echo ran >> ran; false')] } });
    const { id } = await project.run();
    const { events } = JSON.parse(
      (await world.temporal('workflow', 'show', '--workflow-id', id, '--output', 'json')).stdout,
    );
    const { taskQueue, input } = events[0].workflowExecutionStartedEventAttributes;
    const [{ data, metadata }] = input.payloads;
    const { Client, Connection } = await import('@temporalio/client');
    const { address, namespace } = await world.json('engine', 'status');
    const client = new Client({ connection: await Connection.connect({ address }), namespace });
    const sealed = {
      data: Buffer.from(data, 'base64'),
      metadata: Object.fromEntries(Object.entries(metadata).map(([k, v]) => [k, Buffer.from(v, 'base64')])),
    };

    for (const payload of [sealed, { ...sealed, metadata: { encoding: sealed.metadata.encoding } }]) {
      const start = {
        namespace,
        workflowId: id,
        workflowType: { name: 'gatewalk' },
        taskQueue: { name: taskQueue.name },
      };
      await client.workflowService.startWorkflowExecution({
        ...start,
        requestId: crypto.randomUUID(),
        input: { payloads: [payload] },
      });
      await expect(client.workflow.getHandle(id).result()).rejects.toMatchObject({ cause: { type: 'NotAdmitted' } });
    }
    await client.connection.close();
    expect(project.lines('ran')).toEqual(['ran']);
    expect((await project.json('status', id)).status).toBe('failed');
  });

  test('a forged result does not pass a step', async () => {
    const project = await world.project({ pipeline: { stages: [command('test', `${HOLD}; false`)] } });
    const id = await project.detach();
    await until(() => project.read('started'));
    const result = JSON.stringify({ run: id, step: 'test#1', attempt: 1, kind: 'outcome', outcome: 'pass' });
    const { pendingActivities } = JSON.parse(
      (await world.temporal('workflow', 'describe', '--workflow-id', id, '--output', 'json')).stdout,
    );
    await world.temporal(
      'activity',
      'complete',
      '--workflow-id',
      id,
      '--activity-id',
      pendingActivities[0].activityId,
      '--result',
      result,
    );
    project.write({ release: '' });
    expect((await project.json('wait', id)).status).toBe('failed');
    expect(project.lines('started')).toHaveLength(1);
  });

  test('the run is legible: summaries, details and search attributes', async () => {
    const { id } = await atGate([command('build', 'true'), gate('ship')], { name: 'legible' });
    const query =
      "GatewalkPipeline = 'legible' AND GatewalkStatus = 'waiting' AND GatewalkProject STARTS_WITH 'project'";
    await until(async () => (await world.temporal('workflow', 'list', '--query', query)).stdout.includes(id));
    expect((await world.temporal('workflow', 'metadata', '--workflow-id', id)).stdout).toContain(
      'Gate `ship#1` is open: approve, reject',
    );
    const { events } = JSON.parse(
      (await world.temporal('workflow', 'show', '--workflow-id', id, '--output', 'json')).stdout,
    );
    expect(
      events.flatMap(({ userMetadata }) => (userMetadata ? JSON.parse(atob(userMetadata.summary.data)) : [])),
    ).toEqual([expect.stringMatching(/^legible in project/), 'build#1']);
  });
});

test('answers that arrive as the run ends do not undo the one that ended it', async () => {
  const project = await world.project({ pipeline: { stages: [gate('ship')] } });
  for (let round = 0; round < 4; round++) {
    const id = await project.detach();
    await project.gw('wait', id);
    await Promise.all(Array.from({ length: 4 }, () => project.gw('reject', id)));
    expect((await project.json('wait', id)).status).toBe('failed');
  }
});
