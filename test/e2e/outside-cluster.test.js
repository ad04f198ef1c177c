import { createCluster } from '../support/fleet.js';
import { until, writeFiles } from '../support/scratch.js';
import { command, gate } from '../support/world.js';

const world = await createCluster('--dynamic-config-value', 'limit.historyCount.suggestContinueAsNew=40');
const address = world.env.TEMPORAL_ADDRESS;
afterAll(world.close);

async function startWorker() {
  const project = await world.project({
    pipeline: '',
    env: { WHOSE: 'worker', TEMPORAL_GRPC_META_TOKEN: 'dummy-credential' },
  });
  const worker = project.begin('worker');
  await until(() => worker.output.stderr.includes('polling'));
  return worker;
}

test("a run waits for a worker, gets that worker's environment, and takes a plain signal", async () => {
  const show = command('show', 'echo "$WHOSE[$TEMPORAL_GRPC_META_TOKEN$TEMPORAL_ADDRESS] $SAID" > seen', {
    env: { SAID: '{ask.feedback}' },
  });
  const project = await world.project({ pipeline: { stages: [gate('ask'), show] }, env: { WHOSE: 'shell' } });
  const run = await project.follow();
  expect(run.output.stderr).toMatch(new RegExp(`Using Temporal at ${address}[^]*No worker is polling`));
  const worker = await startWorker();
  await project.gw('wait', run.id);

  const signal = (...args) =>
    world.temporal('workflow', 'signal', '--workflow-id', run.id, '--name', 'answer', '--input', ...args);
  await signal('{not json', '--input-meta', 'encoding=other/text');
  await signal(JSON.stringify({ gate: 'ask#1', choice: 'perhaps' }));
  await signal(JSON.stringify({ gate: 'ask#1', choice: 'approve', feedback: 'fine' }));
  expect((await run.done).code).toBe(0);
  expect(project.lines('seen')).toEqual(['worker[] fine']);
  expect(await project.json('runs')).toMatchObject([{ id: run.id, status: 'passed' }]);
  expect((await world.json('engine', 'status')).embedded).toBe(false);
  worker.child.kill('SIGTERM');
  expect((await worker.done).code).toBe(0);
});

test('a long run continues as new, keeping its counters and its gate', async () => {
  await startWorker();
  const round = command('round', 'echo x >> rounds; false', { on: { fail: { goto: 'round', loop: 'again' } } });
  const project = await world.project({ pipeline: { loops: { again: 14 }, stages: [round] } });
  const id = await project.detach();
  expect((await project.json('wait', id)).gates).toMatchObject([{ id: 'round#15/again#1' }]);
  expect((await project.gw('answer', id, 'waive')).code).toBe(0);
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(project.lines('rounds')).toHaveLength(15);
  await until(async () =>
    (await world.temporal('workflow', 'list', '--query', `WorkflowId = '${id}'`)).stdout.includes('ContinuedAsNew'),
  );
});

test('a named profile is used, and a missing namespace is named', async () => {
  writeFiles(world.root, { 'temporal.toml': `[profile.team]\naddress = "${address}"\nnamespace = "nowhere"\n` });
  const env = {
    TEMPORAL_ADDRESS: undefined,
    TEMPORAL_CONFIG_FILE: `${world.root}/temporal.toml`,
    GATEWALK_TEMPORAL_PROFILE: 'team',
  };
  const project = await world.project({ pipeline: { stages: [gate('ask')] }, env });
  expect(await project.gw('run', '-f', 'pipeline.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has no namespace "nowhere"'),
  });
});
