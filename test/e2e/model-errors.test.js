import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bash, never } from '../support/model.js';
import { processesOfRun } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { agent, createWorld } from '../support/world.js';

const world = createWorld({ CLAUDE_CODE_MAX_RETRIES: '0' });
afterAll(world.close);

const VERDICTS = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };
const review = (more) => ({
  loops: { again: 0 },
  stages: [agent('review', { verdicts: VERDICTS, on: { fail: { goto: 'review', loop: 'again' } }, ...more })],
});

test.each([529, 500, 429])('HTTP %i is tried again in the same conversation, and spends no round', async (status) => {
  const replies = [bash('echo once >> effects'), { error: { status } }];
  const project = await world.project({ pipeline: review(), model: () => replies.shift() ?? 'VERDICT: PASS' });
  expect((await project.run('--headless')).status).toBe('passed');
  expect(project.requests.at(-1).turn).toBeGreaterThan(0);
  expect(project.lines('effects')).toEqual(['once']);
});

test('errors that go on past the retries pause the run', async () => {
  const project = await world.project({ pipeline: review({ retries: 1 }), model: () => ({ error: { status: 500 } }) });
  expect(await project.run()).toMatchObject({ status: 'paused', reason: { message: expect.stringContaining('500') } });
  expect(project.requests).toHaveLength(2);
});

test('a usage limit is waited out, across a restart of the engine', async () => {
  let resetsAt;
  const project = await world.project({
    pipeline: review({ retries: 0 }),
    env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' },
    model() {
      if (resetsAt) return 'VERDICT: PASS';
      resetsAt = Math.ceil(Date.now() / 1000) + 8;
      const limit = { status: 'rejected', reset: String(resetsAt), 'representative-claim': 'five_hour' };
      const headers = Object.fromEntries(
        Object.entries(limit).map(([key, value]) => [`anthropic-ratelimit-unified-${key}`, value]),
      );
      return { error: { status: 429, headers } };
    },
  });
  const id = await project.detach();
  await until(async () => (await project.gw('logs', id)).stdout.includes('Waiting until'));
  await world.gw('engine', 'stop');
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(project.requests).toHaveLength(2);
  expect(project.requests[1].at).toBeGreaterThanOrEqual(resetsAt * 1000);
});

test("a bad key pauses at once, and a resume takes the new shell's key", async () => {
  const project = await world.project({
    pipeline: review(),
    model: ({ headers }) => (headers['x-api-key'] === 'dummy-good' ? 'VERDICT: PASS' : { error: { status: 401 } }),
  });
  const kept = () =>
    existsSync(join(world.store, 'environments')) ? readdirSync(join(world.store, 'environments')) : [];
  const before = kept();
  const { code, stdout } = await project.gw('run', '-f', 'pipeline.yaml');
  expect([code, project.requests.length]).toEqual([3, 1]);
  expect(stdout).toMatch(/paused[^]*Failed to authenticate[^]*gatewalk resume/);
  expect((await project.withEnv({ ANTHROPIC_API_KEY: 'dummy-good' }).json('resume', stdout.slice(0, 12))).status).toBe(
    'passed',
  );
  expect(project.requests[1].all).toContain('Do the review stage.');
  expect(kept()).toEqual(before);
});

test('no credit pauses, naming the cause', async () => {
  const project = await world.project({
    pipeline: review(),
    model: () => ({ error: { status: 400, message: 'Your credit balance is too low' } }),
  });
  expect(await project.run()).toMatchObject({ status: 'paused', reason: { message: 'Credit balance is too low' } });
});

test('a silent agent is stopped and tried again', async () => {
  const replies = [never()];
  const project = await world.project({
    pipeline: review({ idle_timeout: '4s' }),
    model: () => replies.shift() ?? 'VERDICT: PASS',
  });
  const { id, status } = await project.run();
  expect(status).toBe('passed');
  expect((await project.gw('logs', id)).stdout).toContain('The agent was silent for 4 s.');
});

test('an agent past its timeout fails the run, and leaves no process', async () => {
  const project = await world.project({ pipeline: review({ timeout: '2s' }), model: () => bash('sleep 600') });
  const view = await project.run();
  expect(view).toMatchObject({ status: 'failed', reason: { message: 'The agent was stopped at its timeout of 2 s.' } });
  expect(processesOfRun(world, view.id)).toEqual([]);
});
