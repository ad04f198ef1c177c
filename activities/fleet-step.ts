import { mkdir, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { ApplicationFailure, Context, log } from '@temporalio/activity';
import { fleetStore } from '../src/fleet/fleet-store.ts';
import type { Fleet } from '../src/fleet/fleet.ts';
import { publishBranch, shareFooting } from '../src/fleet/footings.ts';
import { RemoteError } from '../src/fleet/remote.ts';
import { openSpace, SpaceLostError, type LocalSpace } from '../src/fleet/spaces.ts';
import { GatewalkError, messageOf } from '../src/program/errors.ts';
import { MAIN_SPACE, newerOf, spaceOf, SUPERSEDED, type Footing } from '../src/program/fleet.ts';
import type { Report, StepCall } from '../src/program/messages.ts';
import { ITEM_STAGES, SETUP_STAGE } from '../src/program/program.ts';
import type { Script } from '../src/program/site.ts';
import type { RunContext } from '../src/program/specs.ts';
import { runScript } from '../src/shim/script-job.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { ifMissing, inTurn, readJson } from '../src/store/files.ts';
import type { RunStore, Store } from '../src/store/store.ts';
import type { Dependencies } from './dependencies.ts';
import { fault, reportOf } from './process-step.ts';

/** A step that is over sooner is shared in one push. */
const SHARE_START_AFTER_MS = 1000;
/** No worker is given up for lost sooner than this after it last heard from the remote. */
const SURELY_HELD_MS = 5000;
const TRANSCRIPT = /\/\d+\/(?:output\.log|prompt\.md|claim\.json|exit\.json)$/;

export interface FleetStepOptions {
  fleet: Fleet;
  dependencies: Dependencies;
  transcripts: boolean;
  /** For a call that only stops the step, and so restores nothing. */
  isStop?: boolean;
  isLeaving: () => boolean;
}

/** Does a step of a run that can move: on the files that the last step left, and with its result at the remote before it is reported. */
export async function runFleetStep(
  call: StepCall,
  options: FleetStepOptions,
  work: (store: Store) => Promise<Report>,
): Promise<Report> {
  const { fleet } = options;
  const name = spaceOf(call);
  const fence = call.workspace.spaces?.[name]?.holder?.fence ?? 0;
  let space: LocalSpace | undefined;
  try {
    await fleet.replica(call.run).pull();
    space = await openSpace(fleet, call.run, name);
    const mayFollow = space.heldWith(fence);
    mayFollow((await fleet.replica(call.run).tips())[space.log]);
    const store = fleetStore(fleet, { log: space.log, fence, mayFollow, withArtifacts: true, onSecret: 'remove' });
    return await runHeld({ ...options, call, name, fence, space, store: store.run(call.run) }, () => work(store));
  } catch (error) {
    if (error instanceof RemoteError) {
      log.error(error.message);
      return reportOf(call, { ending: { kind: 'fault', cause: 'unavailable' } });
    }
    // The drain is over, and another worker will repeat the step.
    if (space && options.isLeaving() && Context.current().cancellationSignal.aborted)
      await inTurn(`${call.run}/${name}`, space.abandon);
    // A worker that wakes up hears only that its activity is gone. Its agent must not work on for nothing.
    const tip = space && (await fleet.replica(call.run).pull().then(fleet.replica(call.run).tips))[space.log];
    if (space && (tip?.fence ?? 0) > fence && tip?.from !== fleet.home.queue)
      await inTurn(`${call.run}/${name}`, space.abandon);
    return throwAsSuperseded(error);
  }
}

export function throwAsSuperseded(error: unknown): never {
  throw error instanceof SpaceLostError
    ? ApplicationFailure.nonRetryable('Another worker has the files', SUPERSEDED)
    : error;
}

type Held = FleetStepOptions & { call: StepCall; name: string; fence: number; space: LocalSpace; store: RunStore };

const reportFile = ({ id }: StepCall) => `reports/${shortDigestOf(id)}`;
const footingOf = ({ workspace }: StepCall, name: string) => workspace.spaces?.[name]?.footing;

async function runHeld(held: Held, work: () => Promise<Report>): Promise<Report> {
  const { call, name, space, store, isStop } = held;
  // Steps that share a space restore and push it one at a time.
  const turn = <T>(job: () => Promise<T>) => inTurn(`${call.run}/${name}`, job);
  if (isStop && !(await space.isCurrent(held.fence)))
    return reportOf(call, { ending: { kind: 'fault', cause: 'interrupted' } });

  let sharingStart: Promise<unknown> | undefined;
  const timer = setTimeout(() => {
    sharingStart = store.share().catch(() => {});
  }, SHARE_START_AFTER_MS);
  try {
    const earlier = await turn(() => prepare(held));
    if (earlier) return await turn(() => withBranch(held, { ...earlier, attempt: call.attempt }));
    await space.begin(call.id);
    const before = footingOf(call, name) && (await space.workspace.recentSnapshot());
    const report = await work();
    clearTimeout(timer);
    await sharingStart;
    return await turn(() => share(held, report, before));
  } catch (error) {
    if (
      !(error instanceof GatewalkError) ||
      error instanceof RemoteError ||
      Context.current().cancellationSignal.aborted
    )
      throw error;
    const ending = await fault(store, 'blocked', messageOf(error));
    await store.share({ withArtifacts: false });
    return reportOf(call, { ending });
  } finally {
    clearTimeout(timer);
  }
}

/** Restores the files unless they are here. Gives the step's report if a worker that was lost had finished it. */
async function prepare({ call, name, fence, space, store, fleet, dependencies }: Held): Promise<Report | undefined> {
  const env = (await dependencies.environments.read('')) ?? {};
  async function runOrThrow(what: string, script: Script) {
    const { code, how, output } = await runScript(
      script,
      env,
      Context.current().cancelled.catch(() => {}),
    );
    if (code !== 0)
      throw new GatewalkError(
        `The files could not be restored on this worker. ${what} ${how}.\n${output.slice(-4000)}`,
      );
  }

  let earlier: Report | undefined;
  const last = footingOf(call, name);
  if (!(await space.isCurrent(fence)) || (last && !space.exists())) {
    earlier = await readJson<Report>(join(fleet.replica(call.run).dir, reportFile(call)));
    await mkdir((await store.manifest()).artifactDir, { recursive: true });
    const { setup } = (await store.get<RunContext>(call.context)).project;
    await space.restore(
      newerOf(earlier?.footings?.[name] ?? undefined, last),
      call.stage === SETUP_STAGE && !earlier ? undefined : setup,
      runOrThrow,
    );
    await space.markCurrent(fence);
  }
  if (call.lane && name === MAIN_SPACE && !earlier) {
    const item = await openSpace(fleet, call.run, call.lane);
    if (call.stage === ITEM_STAGES.open) await item.abandon();
    else if (!(await item.isCurrent(call.workspace.spaces?.[call.lane]?.holder?.fence)))
      await item.restore(footingOf(call, call.lane), undefined, runOrThrow);
  }
  return earlier;
}

async function share(held: Held, given: Report, before?: string): Promise<Report> {
  const { call, name, fence, space, store, fleet, transcripts } = held;
  const { remote } = fleet;
  const { dir, pull, tips } = fleet.replica(call.run);
  await pull(SURELY_HELD_MS);
  space.heldWith(fence)((await tips())[space.log]);
  const push = ({ workspace, log: chain }: LocalSpace, last?: Footing) =>
    shareFooting({ remote, store, workspace, chain: `${chain}-${fence}`, fence, last, before: last && before });
  // Files that a step left unfinished are kept as a snapshot too, but another worker starts it from the last footing.
  const footing = space.exists() ? await push(space, footingOf(call, name)) : undefined;
  const isOver = given.kind === 'outcome';
  const footings: Report['footings'] = isOver && footing ? { [name]: footing } : {};
  if (call.lane && name === MAIN_SPACE && isOver && given.outcome === 'pass')
    footings[call.lane] =
      call.stage === ITEM_STAGES.open ? await push(await openSpace(fleet, call.run, call.lane)) : null;

  const report = { ...given, footings };
  const logs = transcripts ? await readdir(store.stepDir(call.id), { recursive: true }).catch(ifMissing) : [];
  const files = (logs ?? [])
    .map((path) => relative(dir, join(store.stepDir(call.id), path)))
    .filter((path) => TRANSCRIPT.test(path));
  await store.share({ files, made: isOver ? { [reportFile(call)]: JSON.stringify(report) } : undefined });
  if (isOver) await space.end(call.id);
  return withBranch(held, report);
}

/** It comes after the push to the log, which a worker that was replaced does not get past. */
async function withBranch({ name, space, store, fleet }: Held, report: Report): Promise<Report> {
  const footing = name === MAIN_SPACE ? report.footings?.[name] : undefined;
  if (!footing) return report;
  const published = await publishBranch({ remote: fleet.remote, store, workspace: space.workspace }, footing);
  await store.share({ withArtifacts: false });
  return { ...report, footings: { ...report.footings, [name]: { ...footing, published } } };
}
