import ms from 'ms';
import { UsageError } from '../../program/errors.ts';
import { timingOf } from '../../runs/schedule-times.ts';
import { addSchedule, listSchedules, removeSchedule, takeTurn, type ScheduleView } from '../../runs/schedules.ts';
import { printProblems } from '../format-problems.ts';
import { printTable } from '../format-table.ts';
import { connect, toNamedRequest, type PipelineOptions, type Reporting } from '../options.ts';
import { inert, printJson, stderr, stdout } from '../terminal.ts';

const EXAMPLE = 'schedule add nightly --cron "0 3 * * *" dead-code';

const localTime = (iso: string) => new Date(iso).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
const whenOf = ({ timing }: ScheduleView) =>
  'everyMs' in timing ? `every ${ms(timing.everyMs)}` : `${timing.cron} (${timing.timezone})`;

export async function add(
  name: string | undefined,
  pipeline: string | undefined,
  task: string[],
  options: PipelineOptions & { every?: number; cron?: string; overlap?: boolean },
) {
  if (name === undefined) throw new UsageError(`Name the schedule and its pipeline, as in: gatewalk ${EXAMPLE}`);
  const [request, timing] = [toNamedRequest([pipeline, ...task], options, EXAMPLE), timingOf(options)];
  const session = await connect();
  const { schedule, warnings } = await addSchedule(session, { name, timing, overlap: !!options.overlap, request });
  printProblems(stderr, warnings);
  if (options.json) return printJson(schedule);
  stdout.line(`${stdout.paint('green', '✓')} ${name} first starts at ${schedule.next && localTime(schedule.next)}.`);
  return session.notify(
    session.cluster.isOutside
      ? 'Its runs are started from this checkout, by a `gatewalk worker` with this home.'
      : 'To have it outlast a reboot: gatewalk engine install',
  );
}

export async function list({ json }: Reporting) {
  const schedules = await listSchedules(await connect());
  if (json) return printJson(schedules);
  if (schedules.length === 0) return stdout.line(`No schedules yet. Try: gatewalk ${EXAMPLE}`);
  printTable(stdout, schedules, {
    NAME: ({ name }) => name,
    PIPELINE: ({ pipeline }) => pipeline,
    WHEN: whenOf,
    NEXT: ({ next }) => (next ? localTime(next) : 'paused or lost in Temporal'),
    'LAST RUN': ({ last }) => last?.run ?? '',
  });
  for (const { name, last } of schedules)
    if (last?.skipped) stdout.line(inert(`\n${name} started nothing at ${localTime(last.due)}: ${last.skipped}`));
  return undefined;
}

export async function remove(name: string, { json }: Reporting) {
  await removeSchedule(await connect(), name);
  if (json) printJson({ name, removed: true });
  else stdout.line(`${stdout.paint('green', '✓')} ${name} is removed. Runs that it has started go on.`);
}

export const turn = async (name: string, askedFor: string) => takeTurn(await connect(), name, Number(askedFor));
