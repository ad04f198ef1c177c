import { Cron } from 'croner';
import { messageOf, UsageError } from '../program/errors.ts';
import type { Timing } from '../store/schedules.ts';

const EXAMPLE = 'as in "0 3 * * 1-5": minute, hour, day of the month, month, day of the week';

export function timingOf({ every, cron }: { every?: number; cron?: string }): Timing {
  if (cron === undefined) {
    if (every === undefined) throw new UsageError('Say when, with --every 6h or --cron "0 3 * * *".');
    if (every < 1000 || every % 1000 !== 0) throw new UsageError('--every takes a whole number of seconds, or more.');
    return { everyMs: every };
  }
  const fields = cron.trim().split(/\s+/);
  if (fields.length !== 5) throw new UsageError(`--cron takes five fields, ${EXAMPLE}.`);
  // cron runs on either day, and Temporal only where both agree.
  if (fields[2] !== '*' && fields[4] !== '*')
    throw new UsageError('Give --cron a day of the month or a day of the week. For both, add two schedules.');
  const timing = { cron: fields.join(' '), timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  let next;
  try {
    next = new Cron(timing.cron, timing).nextRun();
  } catch (cause) {
    throw new UsageError(`--cron is not valid (${messageOf(cause)}). Write it ${EXAMPLE}.`, { cause });
  }
  if (!next) throw new UsageError(`"${timing.cron}" never comes.`);
  return timing;
}

/** The last time that it was due, up to `at`. Like Temporal, it counts intervals from 1970. */
export function lastDue(timing: Timing, at: number): number {
  if ('everyMs' in timing) return at - (at % timing.everyMs);
  return new Cron(timing.cron, { timezone: timing.timezone }).previousRuns(1, new Date(at + 1))[0]?.getTime() ?? 0;
}

export const temporalSpec = (timing: Timing) =>
  'everyMs' in timing
    ? { intervals: [{ every: timing.everyMs }] }
    : { cronExpressions: [timing.cron], timezone: timing.timezone };
