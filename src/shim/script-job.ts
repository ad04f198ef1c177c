import { mkdtemp, rm } from 'node:fs/promises';
import { randomUUID } from 'node:crypto';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { interpreterOf } from '../program/scripts.ts';
import type { Script } from '../program/site.ts';
import { CHECK_TIMEOUTS, type Timeouts } from '../program/specs.ts';
import type { Environment } from '../store/environments.ts';
import { MAX_OUTPUT_BYTES, type Exit, type Job } from './protocol.ts';
import { supervise } from './supervise.ts';

/** As `timeout(1)` gives. */
const TIMED_OUT = 124;

export async function scriptJob(
  { text, cwd, env }: Script,
  dir: string,
  base: Environment,
  timeouts = CHECK_TIMEOUTS,
): Promise<Job> {
  const file = join(dir, 'run.sh');
  // Another worker's attempt may be running it already, and an emptied script would pass.
  await writeFileAtomic(file, text, { fsync: false });
  const [command = '', ...flags] = interpreterOf(text);
  return { command, args: [...flags, file], cwd, env: { ...base, PWD: cwd, ...env }, timeouts };
}

export function duration(ms: number) {
  if (ms < 120_000) return `${ms / 1000} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 360_000) / 10} h`;
}

/** A script's exit code, how it ended in words, and what it printed. */
export function conclusionOf(
  { reason, code, signal, output, stdout, stderr }: Exit,
  timeouts: Timeouts = CHECK_TIMEOUTS,
) {
  const said = { stdout, output: stripVTControlCharacters(output).trimEnd() };
  const stopped = (why: string) => ({ code: TIMED_OUT, how: `was stopped${why}`, ...said });
  if (reason === 'timeout') return stopped(` at its timeout of ${duration(timeouts.totalMs)}`);
  if (reason === 'idle') return stopped(` after ${duration(timeouts.idleMs ?? 0)} without output`);
  if (reason === 'too_much_output') return stopped(` after printing ${MAX_OUTPUT_BYTES / 2 ** 30} GB`);
  if (reason === 'not_started') return { code: 127, how: `could not start (${stderr})`, ...said };
  if (reason !== 'exited') return stopped('');
  if (code !== null) return { code, how: `exited with ${code}`, ...said };
  return { code: 128 + (signal ? constants.signals[signal] : 0), how: `crashed with ${signal}`, ...said };
}

export type Conclusion = ReturnType<typeof conclusionOf>;

/** Runs a script from this very process, under the shim's rules. With `mark`, it counts among that launch's processes. */
export async function runScript(
  script: Script,
  env: Environment,
  stop: Promise<unknown>,
  mark = '',
): Promise<Conclusion> {
  const dir = await mkdtemp(join(tmpdir(), 'gatewalk-'));
  try {
    const job = await scriptJob(script, dir, env);
    return conclusionOf(await supervise({ job, dir, mark: mark + randomUUID(), unattendedMs: Infinity }, stop));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
