import { hasWorker } from '../engine/client.ts';
import { messageOf, UsageError } from '../program/errors.ts';
import { SCHEDULED_WORKFLOW_TYPE } from '../program/messages.ts';
import type { Problem } from '../program/problem.ts';
import { isLive } from '../program/summary.ts';
import { digestOf } from '../store/digest.ts';
import { isScheduleName, scheduleStore, type Timing } from '../store/schedules.ts';
import { suggest } from '../templates/suggest.ts';
import { requireRuntime } from './execute.ts';
import { findExecution, isNamed } from './executions.ts';
import { toLaunch, type RunRequest } from './request.ts';
import { tellOfNoStart } from './schedule-notice.ts';
import { lastDue, temporalSpec } from './schedule-times.ts';
import type { Session } from './session.ts';
import { compileOrThrow, startRun } from './start.ts';

/** How far Temporal's clock may be ahead of this machine's. */
const SKEW_MS = 60_000;

export interface ScheduleView {
  name: string;
  pipeline: string;
  dir: string;
  timing: Timing;
  overlap: boolean;
  /** Null if Temporal has lost it, or it is paused there. */
  next: string | null;
  last: { due: string; run: string | null; skipped: string | null } | null;
}

const storeOf = ({ home }: Session) => scheduleStore<RunRequest>(home.dir);
const idOf = ({ home }: Session, name: string) => `${home.queue}-${name}`;

function ifUnknown(error: unknown) {
  if (!isNamed(error, 'ScheduleNotFoundError')) throw error;
}

const deleteInTemporal = (session: Session, name: string) =>
  session.cluster.call((client) => client.schedule.getHandle(idOf(session, name)).delete()).catch(ifUnknown);

/** The pipeline is checked now, and read afresh at each start. */
export async function addSchedule(
  session: Session,
  { name, timing, overlap, request }: { name: string; timing: Timing; overlap: boolean; request: RunRequest },
): Promise<{ schedule: ScheduleView; warnings: Problem[] }> {
  if (!isScheduleName(name))
    throw new UsageError("A schedule's name has up to 60 lower-case letters, digits, dashes and underscores.");
  const { cluster, home, env } = session;
  const launch = toLaunch(request);
  const { program, project, context, warnings } = compileOrThrow({
    ...launch,
    headless: request.headless ?? false,
    ownArtifactDir: session.store.artifactDir('0'),
  });
  await requireRuntime(session, context);
  const store = storeOf(session);
  const place = { cwd: process.cwd(), env: cluster.isOutside ? undefined : env };
  const known = {
    pipeline: program.name,
    project,
    projectDir: launch.projectDir,
    notifications: context.notifications,
  };
  if (!(await store.add({ version: 1, name, timing, overlap, request, ...place, known, createdAt: Date.now() })))
    throw new UsageError(`There is a schedule "${name}" already. First: gatewalk schedule remove ${name}`);
  try {
    await deleteInTemporal(session, name);
    await cluster.call((client) =>
      client.schedule.create({
        scheduleId: idOf(session, name),
        spec: temporalSpec(timing),
        policies: { overlap: 'SKIP', catchupWindow: '365 days' },
        action: { type: 'startWorkflow', workflowType: SCHEDULED_WORKFLOW_TYPE, taskQueue: home.queue, args: [name] },
      }),
    );
  } catch (error) {
    await store.remove(name);
    throw error;
  }
  return { schedule: await viewSchedule(session, name), warnings };
}

async function requireSchedule(session: Session, name: string) {
  const store = storeOf(session);
  const schedule = await store.read(name);
  if (!schedule) throw new UsageError(`There is no schedule "${name}".${suggest(name, await store.names())}`);
  return schedule;
}

async function viewSchedule(session: Session, name: string): Promise<ScheduleView> {
  const { request, cwd, timing, overlap } = await requireSchedule(session, name);
  const [turn, described] = await Promise.all([
    storeOf(session).lastTurn(name),
    session.cluster.call((client) => client.schedule.getHandle(idOf(session, name)).describe()).catch(ifUnknown),
  ]);
  return {
    name,
    pipeline: request.pipeline,
    dir: cwd,
    timing,
    overlap,
    next: (described && !described.state.paused && described.info.nextActionTimes[0]?.toISOString()) || null,
    last: turn ? { due: new Date(turn.due).toISOString(), run: turn.run ?? null, skipped: turn.skipped ?? null } : null,
  };
}

export async function listSchedules(session: Session) {
  const { cluster, home, notify } = session;
  const names = await storeOf(session).names();
  if (cluster.isOutside && names.length > 0 && !(await cluster.call((client) => hasWorker(client, home.queue))))
    notify('No worker with this GATEWALK_HOME is polling, so these start nothing. Start one with: gatewalk worker');
  return Promise.all(names.map((name) => viewSchedule(session, name)));
}

/** Runs that it has started go on. */
export async function removeSchedule(session: Session, name: string) {
  await requireSchedule(session, name);
  await storeOf(session).remove(name);
  await deleteInTemporal(session, name);
}

/** Starts the run of the last time that was due, unless that is dealt with. So it is safe to call at any time. */
export async function takeTurn(session: Session, name: string, askedFor: number) {
  const store = storeOf(session);
  const [schedule, last] = await Promise.all([requireSchedule(session, name), store.lastTurn(name)]);
  const { timing, overlap, request, cwd, createdAt } = schedule;
  const now = Date.now();
  const due = lastDue(timing, askedFor > now && askedFor < now + SKEW_MS ? askedFor : now);
  if (due <= Math.max(createdAt, last?.due ?? 0)) return;
  const skipping = (skipped: string) => ({ due, run: last?.run, skipped });

  const status = !overlap && last?.run && (await findExecution(session, last.run))?.summary.status;
  if (status && (isLive(status) || status === 'paused'))
    return store.keepTurn(name, skipping(`Run ${last.run} was still ${status}.`));
  const id = digestOf(`${idOf(session, name)} ${createdAt} ${due}`).slice(0, 12);
  try {
    process.chdir(cwd);
    await startRun(session, { ...request, id });
  } catch (error) {
    const turn = skipping(messageOf(error));
    const isTold =
      (last?.isTold && last.skipped === turn.skipped) || (await tellOfNoStart(schedule, turn, session.env));
    return store.keepTurn(name, { ...turn, isTold });
  }
  return store.keepTurn(name, { due, run: id });
}
