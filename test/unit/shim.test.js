import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createLauncher, stopLaunches } from '../../src/shim/launcher.ts';
import { processTable, psTable } from '../../src/shim/process-table.ts';
import { isAlive } from '../../src/shim/processes.ts';
import { createTail } from '../../src/shim/tail.ts';
import { scratchDir, until } from '../support/scratch.js';
import { TOOLS } from '../support/tools.js';

process.env.PATH += `:${TOOLS}`;

let dir;
beforeEach(() => {
  dir = scratchDir();
});
afterEach(() => rmSync(dir, { recursive: true }));

const never = new AbortController().signal;
const job = (script, more) => async () => ({
  command: '/bin/sh',
  args: ['-c', script],
  cwd: dir,
  env: { PATH: '/usr/bin:/bin' },
  timeouts: { totalMs: 60_000 },
  ...more,
});

test('attempts that race start one process, and all get its result', async () => {
  const launches = await Promise.all(
    [1, 2, 3, 4].map(() => createLauncher(dir, 1, never)(1, job('echo ran >> ran; echo out'))),
  );
  expect(launches.map(({ exit }) => exit.stdout)).toEqual(Array(4).fill('out\n'));
  expect(readFileSync(join(dir, 'ran'), 'utf8')).toBe('ran\n');
});

test('a stopped attempt starts nothing, and the next one may', async () => {
  await stopLaunches(dir, 1);
  expect(await createLauncher(dir, 1, never)(1, job('true'))).toBeUndefined();
  expect((await createLauncher(dir, 2, never)(1, job('exit 3'))).exit.code).toBe(3);
});

test('a shim that nobody attends stops its job', async () => {
  const letGo = new AbortController();
  const attending = createLauncher(dir, 1, letGo.signal, 2000)(1, job('touch started; sleep 600'));
  await until(() => existsSync(join(dir, 'started')));
  letGo.abort();
  await expect(attending).rejects.toThrow('aborted');
  await until(() => existsSync(join(dir, '1/exit.json')));
  expect((await createLauncher(dir, 1, never)(1, job('false'))).exit.reason).toBe('stopped');
});

test('an agent that stays alive after its result is given a short grace', async () => {
  const lingering = job(`echo '{"type":"result"}'; sleep 600`, { events: { last: 'result', stopSignal: 'SIGINT' } });
  expect((await createLauncher(dir, 1, never)(1, lingering)).exit.reason).toBe('lingered');
});

test('a program that is missing is reported', async () => {
  const { exit } = await createLauncher(dir, 1, never)(1, job('', { command: 'no-such-program' }));
  expect(exit).toMatchObject({ reason: 'not_started', stderr: expect.stringContaining('ENOENT') });
});

test.each([
  ["this system's", processTable],
  ["ps's", psTable],
])('%s process table finds a process by its mark, until it ends', async (_, table) => {
  const child = spawn('/bin/sleep', ['600'], { env: { MARK: dir } });
  await once(child, 'spawn');
  expect(table.all(`MARK=${dir}`).filter(({ marked }) => marked)).toMatchObject([
    { pid: child.pid, parent: process.pid, started: table.find(child.pid).started },
  ]);
  expect(isAlive({ pid: child.pid, started: 'at another time' })).toBe(false);
  child.kill();
  await once(child, 'exit');
  expect(table.find(child.pid)).toBeUndefined();
});

test('a tail is the last bytes, however they were cut up', () => {
  const property = fc.property(
    fc.array(fc.string({ minLength: 1 })),
    fc.integer({ min: 1, max: 30 }),
    (chunks, limit) => {
      const tail = createTail(limit);
      for (const chunk of chunks) tail.add(Buffer.from(chunk));
      expect(tail.text().replace(/^\[\d+ earlier bytes left out\]\n/, '')).toBe(chunks.join('').slice(-limit));
    },
  );
  fc.assert(property, { seed: 1 });
});
