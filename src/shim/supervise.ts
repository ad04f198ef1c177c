import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface, type Interface } from 'node:readline';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../program/errors.ts';
import { isRecord } from '../program/own.ts';
import { parseLine } from '../store/line-reader.ts';
import { openPatientFile } from './patient-writes.ts';
import { processesOf, reap } from './processes.ts';
import { LAUNCH_FILES, MAX_OUTPUT_BYTES, TAIL_BYTES, type Exit, type GuardEvent, type Order } from './protocol.ts';
import { spawnJob } from './spawn-job.ts';
import { createTail } from './tail.ts';

const TICK_MS = 100;
const LINGER_MS = 5000;
const STOP_GRACE_MS = 1500;
const REAP_GRACE_MS = 500;
const DRAIN_MS = 500;
const NEWLINE = 0x0a;

/** What the guards know about an agent. */
export interface Oversight {
  /** While a guard's check runs, the agent's silence is not its own. */
  isBusy(): boolean;
  isGuarded(): boolean;
  takeEvents(): GuardEvent[];
}

/** Runs a job to its end, and leaves none of its processes behind. */
export async function supervise(order: Order, stopRequested: Promise<unknown>, oversight?: Oversight): Promise<Exit> {
  const { job, dir, mark } = order;
  const tails = { stdout: createTail(TAIL_BYTES), stderr: createTail(TAIL_BYTES), output: createTail(TAIL_BYTES) };

  let spawned;
  try {
    spawned = spawnJob(order);
    await once(spawned.child, 'spawn');
  } catch (error) {
    const nothing = { code: null, signal: null, elapsedMs: 0, stdout: '', output: '' };
    return { version: 1, reason: 'not_started', ...nothing, stderr: messageOf(error) };
  }
  const { child } = spawned;
  const log = openLog(dir, oversight);
  const watchdog = createWatchdog(order, oversight);
  const exited = once(child, 'exit');
  const drained = Promise.allSettled([finished(spawned.stdout), finished(spawned.stderr)]);
  for (const name of ['stdout', 'stderr'] as const) {
    spawned[name].on('data', (chunk: Buffer) => {
      tails[name].add(chunk);
      tails.output.add(chunk);
      watchdog.heard(chunk.length);
      if (name === 'stdout' || !job.events) log.write(chunk);
    });
  }
  // An agent CLI may drop settings that it dislikes without a word.
  const unguarded = new Promise<'unguarded'>((resolve) => {
    if (!job.events) return;
    const lines = createInterface({ input: spawned.stdout });
    const { last, guardedBy } = job.events;
    for (const type of [last].flat()) onEvent(lines, 'type', type, watchdog.finishing);
    if (guardedBy) onEvent(lines, ...guardedBy, () => oversight?.isGuarded() === false && resolve('unguarded'));
  });

  const reason = await Promise.race([
    exited.then(() => 'exited' as const),
    stopRequested.then(() => 'stopped' as const),
    watchdog.alarm,
    unguarded,
  ]);
  watchdog.stop();
  const signalGroup = (name: NodeJS.Signals) => {
    try {
      if (child.pid) process.kill(-child.pid, name);
    } catch {
      // The group is empty.
    }
  };
  // Listed while their parents live: one that has dropped the mark can be found only through them.
  const known = reason === 'exited' ? [] : processesOf(mark);
  if (reason !== 'exited') {
    signalGroup(job.events?.stopSignal ?? 'SIGTERM');
    await Promise.race([exited, sleep(STOP_GRACE_MS)]);
  }
  await reap(mark, REAP_GRACE_MS, known);
  signalGroup('SIGKILL');
  await Promise.race([Promise.all([exited, drained]), sleep(DRAIN_MS)]);
  spawned.stdout.destroy();
  spawned.stderr.destroy();
  await log.close();
  return {
    version: 1,
    reason,
    code: child.exitCode,
    signal: child.signalCode,
    elapsedMs: watchdog.elapsedMs(),
    stdout: tails.stdout.text(),
    stderr: tails.stderr.text(),
    output: tails.output.text(),
  };
}

/** The guards' events go between the job's own lines. */
function openLog(dir: string, oversight?: Oversight) {
  const file = openPatientFile(join(dir, LAUNCH_FILES.output));
  let isBetweenLines = true;
  function addEvents() {
    for (const event of (isBetweenLines && oversight?.takeEvents()) || [])
      file.write(Buffer.from(`${JSON.stringify(event)}\n`));
  }
  return {
    write(chunk: Buffer) {
      addEvents();
      file.write(chunk);
      isBetweenLines = chunk.at(-1) === NEWLINE;
    },
    close() {
      addEvents();
      return file.close();
    },
  };
}

function onEvent(lines: Interface, field: string, value: string, listener: () => void) {
  lines.on('line', (line) => {
    const event = line.includes(`"${value}"`) && parseLine(line);
    if (isRecord(event) && event[field] === value) listener();
  });
}

/** It counts ticks, not the clock, so that a laptop's sleep is not held against the job. */
function createWatchdog({ job, dir, unattendedMs }: Order, oversight?: Oversight) {
  let timer: NodeJS.Timeout | undefined;
  let now = 0;
  let bytes = 0;
  let heardAt = 0;
  let finishedAt = Infinity;
  let attended = { at: 0, stamp: 0 };

  function overdue(): Exit['reason'] | undefined {
    const stamp = statSync(join(dir, LAUNCH_FILES.attended), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (stamp !== attended.stamp) attended = { at: now, stamp };
    if (oversight?.isBusy()) heardAt = now;
    if (finishedAt <= now) return now - finishedAt >= LINGER_MS ? 'lingered' : undefined;
    if (bytes > MAX_OUTPUT_BYTES) return 'too_much_output';
    if (now >= job.timeouts.totalMs) return 'timeout';
    if (now - heardAt >= (job.timeouts.idleMs ?? Infinity)) return 'idle';
    return now - attended.at >= unattendedMs ? 'stopped' : undefined;
  }

  return {
    stop: () => clearInterval(timer),
    elapsedMs: () => now,
    finishing: () => void (finishedAt = Math.min(finishedAt, now)),
    heard(length: number) {
      bytes += length;
      heardAt = now;
    },
    alarm: new Promise<Exit['reason']>((resolve) => {
      timer = setInterval(() => {
        now += TICK_MS;
        const reason = overdue();
        if (reason) resolve(reason);
      }, TICK_MS);
    }),
  };
}
