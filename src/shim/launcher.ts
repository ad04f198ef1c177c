import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isNoSpace } from '../store/disk.ts';
import { createOnce, highestNumberIn, inTurn, once, readJson } from '../store/files.ts';
import { isAlive, reap, terminate } from './processes.ts';
import { LAUNCH_FILES, type Claim, type Exit, type Job, type Order } from './protocol.ts';
import { keepSpare, takeShim } from './spare.ts';

const POLL_MS = 200;
const SHIM_STOP_GRACE_MS = 3500;
const UNATTENDED_MS = 10 * 60_000;
const LOST: Exit = {
  version: 1,
  reason: 'lost',
  code: null,
  signal: null,
  elapsedMs: 0,
  stdout: '',
  stderr: '',
  output: '',
};

/** A launch that has ended. */
export interface Launch {
  dir: string;
  /** The step's attempt that started it. */
  attempt: number;
  exit: Exit;
}

export const launchDir = (stepDir: string, number: number) => join(stepDir, String(number));
const stopFile = (stepDir: string, attempt: number) => join(stepDir, `stop-${attempt}`);
export const readClaim = (dir: string) => readJson<Claim>(join(dir, LAUNCH_FILES.claim));

/**
 * A step's launches are numbered, and each is started at most once however many activities ask for it.
 * `letGo` ends the wait, never the job.
 */
export function createLauncher(stepDir: string, attempt: number, letGo: AbortSignal, unattendedMs = UNATTENDED_MS) {
  const isStopped = () => existsSync(stopFile(stepDir, attempt));

  async function start(dir: string, makeJob: (dir: string) => Promise<Job>) {
    // Taken first, so that a new one loads while the job is made.
    const shim = takeShim();
    let order: Order | undefined;
    try {
      if (!shim.id) throw new Error('The shim did not start');
      await mkdir(dir, { recursive: true, mode: 0o700 });
      const job = await makeJob(dir);
      const claim: Claim = { version: 1, shim: shim.id, mark: randomUUID(), attempt };
      // Claim, then look for a stop; `stopLaunches` does the reverse. So one of the two always sees the other.
      const won = await createOnce(join(dir, LAUNCH_FILES.claim), JSON.stringify(claim));
      if (won && !isStopped()) order = { job, dir, mark: claim.mark, unattendedMs };
    } finally {
      shim.give(order);
    }
    return { exited: order && shim.exited };
  }

  /** Waits for a launch, starting it if nobody has. Gives nothing if the attempt was stopped before it began. */
  return async function attend(number: number, makeJob: (dir: string) => Promise<Job>): Promise<Launch | undefined> {
    const dir = launchDir(stepDir, number);
    // Making a job rewrites files that a started one is reading.
    let { exited } = await inTurn(dir, async () =>
      isStopped() || (await readClaim(dir)) ? { exited: undefined } : start(dir, makeJob),
    );
    const claim = await readClaim(dir);
    if (!claim) return undefined;
    while (isAlive(claim.shim)) {
      await markAttended(dir);
      keepSpare();
      const tick = sleep(POLL_MS, undefined, { signal: letGo });
      await Promise.race([tick, exited?.then(() => (exited = undefined)) ?? tick]);
    }
    return { dir, attempt: claim.attempt, exit: await exitOf(dir, claim) };
  };
}

/** On a full disk the shim stops its job by itself, and may hold a result that is worth waiting for. */
async function markAttended(dir: string) {
  try {
    await writeFile(join(dir, LAUNCH_FILES.attended), String(Date.now()));
  } catch (error) {
    if (!isNoSpace(error)) throw error;
  }
}

/** A shim that died left no exit, and may have left its job running. */
function exitOf(dir: string, claim: Claim): Promise<Exit> {
  return once(join(dir, LAUNCH_FILES.exit), async () => {
    await reap(claim.mark, 1500);
    return LOST;
  });
}

/** Ends the step's running launch, and bars this attempt from starting another. */
export async function stopLaunches(stepDir: string, attempt: number) {
  await createOnce(stopFile(stepDir, attempt), '');
  // The last folder may be one whose claim is still to come.
  const last = await highestNumberIn(stepDir);
  for (const dir of [launchDir(stepDir, last - 1), launchDir(stepDir, last)]) {
    const claim = await readClaim(dir);
    if (!claim || claim.attempt > attempt) continue;
    await terminate([claim.shim], SHIM_STOP_GRACE_MS);
    await exitOf(dir, claim);
  }
}
