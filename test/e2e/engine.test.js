import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { isRunning } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { TOOLS } from '../support/tools.js';
import { agent, command, createWorld, gate } from '../support/world.js';

let world;
beforeEach(() => {
  world = createWorld();
});
afterEach(() => world.close());

const pipeline = { stages: [command('work', 'true')] };

async function listen(port = 0) {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { port: server.address().port, close: () => once(server.close(), 'close') };
}

describe('before any spend, a short message names', () => {
  async function refusal(env, stages = [agent('work')], ...args) {
    const project = await world.project({ pipeline: { stages }, env });
    const { code, stdout, stderr } = await project.gw('run', '-f', 'pipeline.yaml', ...args);
    const runs = join(world.store, 'runs');
    expect({ stdout, requests: project.requests, runs: existsSync(runs) ? readdirSync(runs) : [] }).toEqual({
      stdout: '',
      requests: [],
      runs: [],
    });
    expect(stderr).not.toMatch(/^\s+at /m);
    return [code, stderr];
  }

  test('a bad pipeline', async () => {
    const stages = [
      agent('implement'),
      command('test', 'true', { on: { fail: { goto: 'implment', loop: 'repair' } } }),
    ];
    expect(await refusal({}, stages)).toEqual([
      2,
      'pipeline.yaml:10:15  "implment" is not a stage. Did you mean "implement"?\n' +
        '   10 |         goto: implment\n' +
        '      |               ^^^^^^^^\n',
    ]);
    expect((await world.json('engine', 'status')).running).toBe(false);
  });

  test('a missing claude', async () => {
    expect(await refusal({ PATH: TOOLS })).toEqual([
      1,
      expect.stringMatching(/^error: claude is not on PATH\. Install.*\n$/),
    ]);
  });

  test('a busy port', async () => {
    const { port, close } = await listen();
    expect(await refusal({ GATEWALK_PORT: String(port) })).toEqual([
      1,
      expect.stringMatching(new RegExp(`^error: Port ${port} is busy.*\\n$`)),
    ]);
    await close();
  });

  test('an unreachable server', async () => {
    const { port, close } = await listen();
    const [code, stderr] = await refusal({ TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
    await close();
    expect([code, stderr]).toEqual([1, expect.stringContaining(`error: Cannot reach Temporal at 127.0.0.1:${port}`)]);
  });

  test('a database that cannot be opened', async () => {
    await world.launch('mkdir', ['-p', join(world.store, 'engine/temporal.db')]).done;
    expect(await refusal({})).toEqual([1, expect.stringContaining("error: The engine's server did not start: ")]);
  });

  test('bad usage', async () => {
    expect(await refusal({}, undefined, '--var', 'oops')).toEqual([2, expect.stringContaining('NAME=VALUE')]);
    expect(await world.gw('runz')).toMatchObject({ code: 2, stderr: expect.stringMatching(/Did you mean.*runs/) });
    expect(await world.gw('status', 'abc')).toMatchObject({ code: 2, stderr: expect.stringContaining('No run') });
  });
});

test('commands at the same moment start one engine, which keeps runs for years and stops whole', async () => {
  const started = await Promise.all([1, 2, 3, 4].map(() => world.json('engine', 'start')));
  expect(new Set(started.map((status) => JSON.stringify(status))).size).toBe(1);
  const [{ pids, temporalUi }] = started;
  expect((await fetch(temporalUi)).status).toBe(200);
  const { stdout } = await world.temporal('operator', 'namespace', 'describe');
  expect(stdout).toContain('87600h');
  await world.gw('engine', 'stop');
  expect(Object.values(pids).filter(isRunning)).toEqual([]);
});

test('a second engine takes free ports', async () => {
  const other = createWorld();
  const [first, second] = await Promise.all([world.json('engine', 'start'), other.json('engine', 'start')]);
  await other.close();
  expect([first.running, second.running]).toEqual([true, true]);
  expect(second.address).not.toBe(first.address);
});

test('the engine stops itself when idle, but not while a run waits', async () => {
  const project = await world.project({ pipeline: { stages: [gate('ask')] }, env: { GATEWALK_IDLE: '2s' } });
  const id = await project.detach();
  const { pids } = await world.json('engine', 'status');
  await expect(until(() => !isRunning(pids.supervisor), 4000)).rejects.toThrow('Timed out');
  await project.gw('approve', id);
  await until(() => Object.values(pids).every((pid) => !isRunning(pid)));
  expect(await project.json('runs')).toMatchObject([{ id, status: 'passed' }]);
});

test('the database is copied before another version of the server opens it', async () => {
  const project = await world.project({ pipeline });
  const { id } = await project.run();
  await world.gw('engine', 'stop');
  const maker = join(world.store, 'engine/binary.json');
  const recorded = JSON.parse(readFileSync(maker, 'utf8'));
  writeFileSync(maker, JSON.stringify({ ...recorded, path: '/gone', server: '9.0.0' }));
  const { findTemporal } = await import('../../src/engine/temporal-binary.ts');
  expect(await findTemporal(world.store, world.env)).toBeUndefined();
  writeFileSync(maker, JSON.stringify({ ...recorded, path: '/gone', server: '1.28.0' }));
  expect((await project.json('status', id)).status).toBe('passed');
  expect(readdirSync(join(world.store, 'engine'))).toContain('temporal.db.1.28.0');
});

test('doctor says what is missing, and starts nothing', async () => {
  const project = await world.project({ pipeline, files: { 'pipelines/bad.yaml': 'stages: []' } });
  const byName = (findings) => Object.fromEntries(findings.map(({ name, status }) => [name, status]));
  expect(byName(await project.json('doctor'))).toMatchObject({
    git: 'ok',
    claude: 'ok',
    temporal: 'ok',
    project: 'error',
  });
  expect(await project.withEnv({ ANTHROPIC_API_KEY: undefined }).gw('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('not logged in'),
  });
  expect((await world.json('engine', 'status')).running).toBe(false);
});
