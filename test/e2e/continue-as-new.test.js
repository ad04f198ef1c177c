import { bash } from '../support/model.js';
import { processesOfRun } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { createShortHistoryWorld } from '../support/short-histories.js';
import { agent, command, gate, HOLD, statuses } from '../support/world.js';

const LIMIT = 40;

let world;
let stopWorker;
let model;
beforeAll(async () => {
  world = await createShortHistoryWorld(LIMIT);
  model = await world.project({ pipeline: '', model: ({ turn }) => [bash(HOLD), 'Done.'][turn] });
  stopWorker = await world.startWorker(model);
});
afterAll(() => world.close());

/** Goes round, and so fills history, until the shell test holds. */
const spin = (test, more) =>
  command('spin', `echo $GATEWALK_STEP >> rounds; ${test}`, { on: { fail: { goto: 'spin', loop: 'again' } }, ...more });
const beside = (stages, more) =>
  world.project({ pipeline: { loops: { again: 5000 }, stages: [{ name: 'all', parallel: stages }] }, ...more });
const inputOf = ({ input }) => JSON.parse(Buffer.from(input.payloads[0].data));
const carriedBy = ({ events }) => inputOf(events[0].workflowExecutionStartedEventAttributes).carried;

async function untilContinued(id, times) {
  const now = (await world.historiesOf(id)).length;
  await until(async () => (await world.historiesOf(id)).length >= now + times);
}

test('a long agent holds up neither the items that go round beside it, nor their history, and is paid for once', async () => {
  const round = spin('[ $ROUND = 8 ]', { env: { ROUND: '{iteration}' } });
  const project = await beside([agent('long'), { name: 'each', type: 'for_each', items: ['a', 'b'], stages: [round] }]);
  const id = await project.detach();
  await until(async () => project.read('started') && statuses(await project.json('status', id)).each === 'passed');
  project.write({ release: '' });

  expect(await project.json('wait', id)).toMatchObject({ status: 'passed', tokens: { input: 200 } });
  expect(model.requests.map(({ turn }) => turn)).toEqual([0, 1]);
  expect(project.lines('rounds')).toEqual(
    [1, 2].flatMap((item) => [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `all#1/each#1[${item}]/spin#${number}`)),
  );
  const lengths = (await world.historiesOf(id)).map(({ events }) => events.length);
  expect(lengths.length).toBeGreaterThan(2);
  expect(Math.max(...lengths)).toBeLessThan(2 * LIMIT);
});

test('a step that an earlier execution started is stopped by a cancel', async () => {
  const project = await beside([command('long', HOLD), spin('false')]);
  const id = await project.detach();
  await until(() => project.read('started'));
  await untilContinued(id, 1);
  expect((await project.json('cancel', id)).status).toBe('cancelled');
  expect([processesOfRun(world, id), project.lines('started')]).toEqual([[], ['started']]);
});

test('an open gate is announced once, and keeps its reminders and its timeout', async () => {
  const files = { 'gatewalk.yaml': { notifications: { command: 'printenv GATEWALK_NOTICE >> notices' } } };
  const timed = gate('timed', {
    timeout: '3s',
    choices: ['approve', 'late'],
    on_timeout: 'late',
    on: { late: 'fail' },
  });
  const nested = { name: 'inner', type: 'group', stages: [gate('ask', { remind: '1s' }), timed] };
  const project = await beside([nested, command('long', HOLD), spin('false')], { files });
  const notices = () => project.lines('notices').map((line) => JSON.parse(line));
  const reminders = () => notices().filter(({ event }) => event === 'reminder').length;
  const id = await project.detach();
  await project.gw('wait', id);
  await untilContinued(id, 2);
  const soFar = reminders();
  await until(() => reminders() > soFar + 1);

  expect((await project.gw('approve', id)).code).toBe(0);
  const ended = await until(async () => (await project.json('runs')).find((run) => run.id === id && run.reason));
  expect(ended.reason).toMatchObject({ step: 'all#1/inner#1/timed#1', message: 'It ended in "late".' });
  await until(() => notices().some(({ event }) => event === 'failed'));
  expect(notices().filter(({ event, gate: about }) => event === 'gate' && about.id.endsWith('ask#1'))).toHaveLength(1);
  const ids = notices().map((notice) => notice.id);
  expect(ids).toEqual([...new Set(ids)]);
});

test('answers from the CLI are each taken while the run keeps continuing as new', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const project = await beside([...names.map((name) => gate(name)), spin('[ -e release ]')]);
  const id = await project.detach();
  await until(async () => (await project.json('wait', id)).gates.length === names.length);
  const answers = await Promise.all(names.map((name) => project.gw('approve', id, '--gate', name)));
  expect(answers).toMatchObject(names.map(() => ({ code: 0 })));
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
});

test('answers that arrive at that very moment are carried over, and their words reach only the steps that read them', async () => {
  const show = command('show', 'echo "$SAID" > said', { env: { SAID: '{run.feedback}' } });
  const stages = [{ name: 'all', parallel: [gate('a'), gate('b')] }, command('other', 'true'), show];
  const project = await world.project({ pipeline: { stages } });
  const id = await project.detach();
  await until(async () => (await project.json('wait', id)).gates.length === 2);

  // With no worker, the signals themselves take history past its limit, so the task that first sees them continues as new.
  await stopWorker();
  const answer = (name, choice) =>
    world.client.workflow.getHandle(id).signal('answer', { gate: `all#1/${name}#1`, choice, feedback: choice });
  for (const name of ['a', 'b']) await answer(name, 'approve');
  for (let i = 0; i < LIMIT; i++) await answer('a', 'reject');
  stopWorker = await world.startWorker(model);

  await until(async () => (await project.json('wait', id)).status === 'passed');
  expect(project.lines('said')).toEqual(['- all/a: approve', '- all/b: approve']);
  const histories = await world.historiesOf(id);
  expect(carriedBy(histories[1]).answers).toContainEqual(expect.objectContaining({ gate: 'all#1/b#1' }));
  const calls = histories
    .flatMap(({ events }) => events)
    .flatMap(({ activityTaskScheduledEventAttributes: task }) =>
      task?.activityType.name === 'runCommand' ? inputOf(task) : [],
    );
  expect(Object.fromEntries(calls.map(({ stage, scope }) => [stage, scope.feedback?.length]))).toEqual({ show: 2 });
});
