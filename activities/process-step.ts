import { dirname, join } from 'node:path';
import { Context } from '@temporalio/activity';
import { GatewalkError, messageOf } from '../src/program/errors.ts';
import type { Ending, Outcome, Report, StepCall } from '../src/program/messages.ts';
import type { StepEnd } from '../src/program/record.ts';
import type { Spec, StepData } from '../src/program/specs.ts';
import type { Cause } from '../src/program/state.ts';
import { createLauncher, launchDir, readClaim, stopLaunches } from '../src/shim/launcher.ts';
import type { Exit, Job } from '../src/shim/protocol.ts';
import { fullDisk, isNoSpace } from '../src/store/disk.ts';
import { once } from '../src/store/files.ts';
import type { RunStore } from '../src/store/store.ts';
import { GitError } from '../src/workspace/git.ts';
import type { Dependencies } from './dependencies.ts';
import { loadStep, playerOf, SupersededError, type StepContext } from './step-context.ts';

const HEARTBEAT_MS = 1000;
/** A shell that dies of one of these was ended from outside. That is no verdict on the work. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGHUP', 'SIGINT'];

export type Attend = ReturnType<typeof createLauncher>;

/** One kind of step that runs processes. */
export interface Work<S extends Spec> {
  label(step: StepContext<S>): string;
  run(step: StepContext<S>, attend: Attend): Promise<StepEnd>;
}

export const reportOf = ({ run, id, attempt, lane }: StepCall, { ending, spend, tree, merged }: StepEnd): Report => ({
  run,
  step: id,
  attempt,
  spend,
  tree,
  lane: merged ? undefined : lane,
  ...ending,
});

export async function fault(store: RunStore, cause: Cause, message: string, until?: number): Promise<Ending> {
  return { kind: 'fault', cause, until, detail: await store.put(message) };
}

/** An outcome that the engine itself has words for. */
export async function outcomeOf(store: RunStore, outcome: string, text: string, outputs = {}): Promise<Outcome> {
  return {
    kind: 'outcome',
    outcome,
    data: await store.put({ summary: text, feedback: text, outputs } satisfies StepData),
  };
}

/** An error of ours is the step's own trouble and fails it. Any other is the machine's, and pauses the run. */
export const faultFrom = (store: RunStore, error: unknown) =>
  fault(
    store,
    error instanceof GatewalkError && !(error instanceof GitError) ? 'unusable' : 'blocked',
    isNoSpace(error) ? `The disk is full: ${messageOf(error)}` : messageOf(error),
  );

const lackOfRoom = ({ manifest, store, cwd }: StepContext) =>
  fullDisk(dirname(store.stepDir('')), manifest.projectDir, cwd);

/** Nothing new starts on a full disk. What has started is still attended, and what has ended is still judged. */
function requireRoom(step: StepContext) {
  const problem = lackOfRoom(step);
  if (problem) throw new Error(problem);
}

function launcherFor(step: StepContext, letGo: AbortSignal): Attend {
  const attend = createLauncher(step.dir, step.call.attempt, letGo);
  return (number, makeJob) =>
    attend(number, (dir) => {
      requireRoom(step);
      return makeJob(dir);
    });
}

/** What all such steps share: heartbeats, the record, and leaving no process behind after an error. */
export async function runProcessStep<S extends Spec>(
  dependencies: Dependencies,
  call: StepCall,
  work: Work<S>,
): Promise<Report> {
  const activity = Context.current();
  const store = dependencies.store.run(call.run);
  const where = { step: call.id, attempt: call.attempt, stage: call.stage };
  const heartbeat = setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
  let end: StepEnd;
  let step: StepContext<S> | undefined;
  try {
    step = await loadStep<S>(dependencies, call);
    const agent = step.spec.kind === 'agent' && { runtime: playerOf(step.spec, step.context), model: step.spec.model };
    await store.append({ type: 'step_started', ...where, kind: call.node.kind, label: work.label(step), ...agent });
    end = await work.run(step, launcherFor(step, activity.cancellationSignal));
  } catch (error) {
    // A cancelled or timed-out attempt only lets go: another may already be attending the same shim.
    if (activity.cancellationSignal.aborted) await activity.cancelled;
    if (!(error instanceof SupersededError)) await stopLaunches(store.stepDir(call.id), call.attempt);
    const problem = step && lackOfRoom(step);
    end = { ending: await (problem ? fault(store, 'blocked', problem) : faultFrom(store, error)) };
  } finally {
    clearInterval(heartbeat);
  }
  await store.append({ type: 'step_ended', ...where, ...end });
  return reportOf(call, end);
}

/** A step of one process, in three parts. A plan that already holds an `end` needs no process. */
export interface SingleLaunch<Plan> {
  plan(): Promise<Plan | { end: StepEnd }>;
  job(plan: Plan, dir: string): Promise<Job>;
  judge(plan: Plan, exit: Exit): Promise<StepEnd>;
}

/** Each attempt plans once and launches once. An outcome that an earlier attempt reached still stands. */
export async function launchOnce<Plan extends object>(
  step: StepContext,
  attend: Attend,
  work: SingleLaunch<Plan>,
): Promise<StepEnd> {
  for (let number = 1; ; number++) {
    const dir = launchDir(step.dir, number);
    const attempt = (await readClaim(dir))?.attempt ?? step.call.attempt;
    const plan = await once(join(step.dir, `plan-${attempt}.json`), () => {
      requireRoom(step);
      return work.plan();
    });
    if ('end' in plan) return plan.end;
    const launch = await attend(number, () => work.job(plan, dir));
    if (!launch) return { ending: await fault(step.store, 'interrupted', 'It was stopped.') };
    const end = await once(join(dir, 'end.json'), () => work.judge(plan, launch.exit));
    if (end.ending.kind === 'outcome' || launch.attempt >= step.call.attempt) return end;
  }
}

/** The fault of a script that never got to its own end, if that is so. */
export function cutShort(store: RunStore, { reason, signal, stderr }: Exit): Promise<Ending> | undefined {
  if (reason === 'not_started') return fault(store, 'blocked', `The command could not start: ${stderr}`);
  if (reason === 'exited' && OUTSIDE_SIGNALS.includes(signal ?? ''))
    return fault(store, 'interrupted', `The command was killed by ${signal}.`);
  return reason === 'stopped' || reason === 'lost'
    ? fault(store, 'interrupted', 'The command was cut off.')
    : undefined;
}
