import { bash } from '../support/model.js';
import { agent, command, createWorld, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

/** What the stand-in's every reply costs on this model. */
const REPLY_USD = 0.0008;
const budgeted = (replies, stages, model) =>
  world.project({ pipeline: { model: 'opus', budget_usd: (replies * REPLY_USD).toFixed(6), stages }, model });

test('reaching it stops agents but not free steps, asks, and keeps the answer that crossed it', async () => {
  const project = await budgeted(1.5, [
    agent('a'),
    agent('b'),
    command('free', 'true'),
    agent('c'),
    agent('d'),
    agent('e'),
  ]);
  const id = await project.detach();
  const view = await project.json('wait', id);
  expect(statuses(view)).toMatchObject({ b: 'passed', free: 'passed', c: 'waiting' });
  expect(view).toMatchObject({
    costUsd: 2 * REPLY_USD,
    gates: [{ id: 'run/budget#1', prompt: expect.stringContaining('$0.0016 of its $0.0012') }],
  });
  await project.gw('answer', id, 'continue');
  expect((await project.json('wait', id)).gates[0].id).toBe('run/budget#2');
  await project.gw('answer', id, 'abort');
  expect([(await project.json('wait', id)).status, project.requests.length]).toEqual(['cancelled', 4]);
});

test('it stops one runaway agent, pauses a headless run, and holds across resumes until it is raised', async () => {
  let isDone = false;
  const project = await budgeted(99, [agent('work')], () => (isDone ? 'Done.' : bash('true')));
  const { code, stdout } = await project.gw(
    'run',
    '-f',
    'pipeline.yaml',
    '--headless',
    '--budget',
    String(2.5 * REPLY_USD),
  );
  expect([code, project.requests.length, stdout]).toEqual([3, 3, expect.stringContaining('The budget is spent')]);
  const id = stdout.slice(0, 12);
  expect([(await project.gw('resume', id)).code, project.requests.length]).toEqual([3, 3]);
  isDone = true;
  expect(await project.json('resume', id, '--budget', '1')).toMatchObject({
    status: 'passed',
    budgetUsd: 1,
    costUsd: 4 * REPLY_USD,
  });
  expect(project.requests[3].turn).toBeGreaterThan(2);
});

test('agents that run side by side share it', async () => {
  const project = await budgeted(5, [{ parallel: [agent('a'), agent('b')] }], () => bash('true'));
  const id = await project.detach();
  const view = await project.json('wait', id);
  expect(view.gates[0].stage).toBe('budget');
  expect(project.requests.length).toBeLessThanOrEqual(7);
  expect(view.costUsd).toBeCloseTo(project.requests.length * REPLY_USD, 6);
});

test('a model with no known price is not shown as if it had one', async () => {
  const project = await world.project({ pipeline: { model: 'in-house', stages: [agent('work')] } });
  const { id, costComplete } = await project.run();
  expect([costComplete, (await project.gw('status', id)).stdout]).toEqual([
    false,
    expect.stringContaining('+ unknown'),
  ]);
});
