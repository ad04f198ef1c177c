import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/scratch.js';
import { command, createWorld, gate } from '../support/world.js';

let world;
beforeEach(() => {
  world = createWorld({ GATEWALK_IDLE: '1s' });
});
afterEach(() => world.close());

const add = (project, name, ...args) => project.gw('schedule', 'add', name, '-f', 'pipeline.yaml', ...args);
const lastTurn = async () => (await world.json('schedule', 'list'))[0].last;
/** It is watched in the home: asking the CLI over and over would take a whole core. */
function turnWhere(test) {
  const file = join(world.store, 'schedules/often.turn.json');
  return until(() => existsSync(file) && [JSON.parse(readFileSync(file, 'utf8'))].find(test));
}
const idOf = (name) => `${JSON.parse(readFileSync(join(world.store, 'identity.json'), 'utf8')).queue}-${name}`;
const noting = { stages: [command('note', 'echo "$WHO" >> notes'), gate('ship')] };

test("runs start with their shell's environment, one at a time, until the schedule is removed", async () => {
  const project = await world.project({ pipeline: noting, env: { WHO: 'adder' } });
  expect((await add(project, 'often', 'tidy', '--every', '3s')).code).toBe(0);
  const { run } = await turnWhere(({ skipped }) => skipped?.includes('waiting'));
  expect(await lastTurn()).toMatchObject({ run, skipped: `Run ${run} was still waiting.` });
  expect(project.lines('notes')).toEqual(['adder']);

  await world.gw('approve', run);
  await until(() => project.lines('notes').length === 2);
  await world.gw('schedule', 'remove', 'often');
  expect(await world.json('schedule', 'list')).toEqual([]);
  await until(async () => (await world.temporal('schedule', 'describe', '--schedule-id', idOf('often'))).code !== 0);
  expect(await world.json('runs')).toHaveLength(2);
});

test('with --overlap, a run starts beside one that waits', async () => {
  const project = await world.project({ pipeline: noting, env: { WHO: 'adder' } });
  await add(project, 'often', 'tidy', '--every', '3s', '--overlap');
  await until(() => project.lines('notes').length > 1);
  await until(async () => (await world.json('runs', '--status', 'waiting')).length > 1);
  expect((await lastTurn()).skipped).toBeNull();
});

test('a schedule keeps the engine up and outlasts it, and nobody can set it off through Temporal', async () => {
  const project = await world.project({ pipeline: noting, env: { TZ: 'Asia/Tokyo' } });
  const hour = (new Date().getUTCHours() + 9 + 12) % 24;
  await add(project, 'daily', 'tidy', '--cron', `30 ${hour} * * *`);
  await world.gw('engine', 'stop');
  const [{ next }] = await world.json('schedule', 'list');
  expect(next).toMatch(`T${String((hour + 24 - 9) % 24).padStart(2, '0')}:30:00.000Z`);

  await world.temporal('schedule', 'trigger', '--schedule-id', idOf('daily'));
  const query = "WorkflowType = 'gatewalkScheduled' AND ExecutionStatus = 'Completed'";
  await until(async () => (await world.temporal('workflow', 'count', '--query', query)).stdout.includes('Total: 1'));
  await sleep(2000);
  expect([(await world.json('engine', 'status')).running, await world.json('runs')]).toEqual([true, []]);
});

test('a pipeline that has broken since starts nothing, and says why in the list and in one notice', async () => {
  const notifications = { command: '[ $GATEWALK_EVENT != not_started ] || printf "%s\\n" "$GATEWALK_NOTICE" >> heard' };
  const project = await world.project({ pipeline: noting, files: { 'gatewalk.yaml': { notifications } } });
  await add(project, 'often', 'tidy', '--every', '3s', '--overlap');
  rmSync(join(project.dir, 'pipeline.yaml'));
  project.write({ 'gatewalk.yaml': 'notifications: [' });
  const first = await turnWhere(({ skipped }) => skipped?.includes('no pipeline file'));
  expect((await world.gw('schedule', 'list')).stdout).toMatch(/often started nothing at .*There is no pipeline file/);
  await turnWhere(({ due }) => due !== first.due);
  expect(project.lines('heard').map((line) => JSON.parse(line))).toMatchObject([
    {
      run: null,
      title: expect.stringMatching(/by the schedule often$/),
      body: expect.stringContaining('no pipeline file'),
    },
  ]);
});

test.each([
  [['a', 'tidy'], 'Say when'],
  [['a', 'tidy', '--cron', '0 3 * *'], 'five fields'],
  [['a', 'tidy', '--cron', '0 25 * * *'], 'not valid'],
  [['a', 'tidy', '--cron', '0 3 1 * 1'], 'add two schedules'],
  [['a', 'tidy', '--cron', '0 3 31 2 *'], 'never comes'],
  [['../a', 'tidy', '--every', '1h'], 'lower-case letters'],
  [['a', '--every', '1h', '-v', 'oops'], 'NAME=VALUE'],
])('add %j is refused', async (args, message) => {
  const { code, stderr } = await add(await world.project({ pipeline: noting }), ...args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(await world.json('schedule', 'list')).toEqual([]);
});

test('the login service brings back the engine, and with it a run that was waiting', async () => {
  const bin = join(world.root, 'bin');
  mkdirSync(bin);
  const project = await world.project({
    pipeline: { stages: [gate('ship')] },
    env: { PATH: `${bin}:${world.env.PATH}` },
    files: { '../bin/systemctl': '#!/bin/sh\necho "$@" >> "$HOME/systemctl"\n' },
  });
  await world.launch('chmod', ['+x', join(bin, 'systemctl')]).done;
  await project.json('wait', await project.detach());
  const { file } = await project.json('engine', 'install');
  await world.gw('engine', 'stop');

  const unit = readFileSync(file, 'utf8');
  const wordsOf = (key) =>
    [...unit.matchAll(new RegExp(`^${key}=(.*)`, 'gm'))].flatMap(([, line]) => line.match(/"[^"]*"/g).map(JSON.parse));
  await world.launch('env', ['-i', `HOME=${world.root}`, ...wordsOf('Environment'), ...wordsOf('ExecStart')]).done;
  expect((await world.json('engine', 'status')).running).toBe(true);
  expect(await world.json('runs', '--status', 'waiting')).toHaveLength(1);

  await project.gw('engine', 'uninstall');
  expect(existsSync(file)).toBe(false);
  expect(readFileSync(join(world.env.HOME, 'systemctl'), 'utf8')).toMatch(
    /^--user enable (gatewalk-\w+\.service)\n--user disable \1\n$/,
  );
});
