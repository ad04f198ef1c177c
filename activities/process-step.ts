import { Context } from '@temporalio/activity';
import { GatewalkError, messageOf } from '../src/program/errors.ts';
import type { Ending, Report, StepCall } from '../src/program/messages.ts';
import type { Spec } from '../src/program/specs.ts';
import type { Cause, Spend } from '../src/program/state.ts';
import { createLauncher, stopLaunches } from '../src/shim/launcher.ts';
import type { RunStore } from '../src/store/store.ts';
import type { Dependencies } from './dependencies.ts';
import { loadStep, SupersededError, type StepContext } from './step-context.ts';

const HEARTBEAT_MS = 1000;

export interface StepEnd {
  ending: Ending;
  spend?: Spend;
  tree?: string;
}

export type Attend = ReturnType<typeof createLauncher>;

export const reportOf = ({ run, id, attempt }: StepCall, { ending, spend, tree }: StepEnd): Report => ({
  run,
  step: id,
  attempt,
  spend,
  tree,
  ...ending,
});

export async function fault(store: RunStore, cause: Cause, message: string, until?: number): Promise<Ending> {
  return { kind: 'fault', cause, until, detail: await store.put(message) };
}

/** An error of ours is the step's own trouble and fails it. Any other is the machine's, and pauses the run. */
export const faultFrom = (store: RunStore, error: unknown) =>
  fault(store, error instanceof GatewalkError ? 'unusable' : 'blocked', messageOf(error));

/** What agents and commands share: heartbeats, the record, and leaving no process behind after an error. */
export async function runProcessStep<S extends Spec>(
  dependencies: Dependencies,
  call: StepCall,
  work: { label(step: StepContext<S>): string; run(step: StepContext<S>, attend: Attend): Promise<StepEnd> },
): Promise<Report> {
  const activity = Context.current();
  const store = dependencies.store.run(call.run);
  const where = { step: call.id, attempt: call.attempt, stage: call.stage };
  const heartbeat = setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
  let end: StepEnd;
  try {
    const step = await loadStep<S>(dependencies, call);
    await store.append({ type: 'step_started', ...where, kind: call.node.kind, label: work.label(step) });
    end = await work.run(step, createLauncher(step.dir, call.attempt, activity.cancellationSignal));
  } catch (error) {
    // A cancelled or timed-out attempt only lets go: another may already be attending the same shim.
    if (activity.cancellationSignal.aborted) await activity.cancelled;
    if (!(error instanceof SupersededError)) await stopLaunches(store.stepDir(call.id), call.attempt);
    end = { ending: await faultFrom(store, error) };
  } finally {
    clearInterval(heartbeat);
  }
  await store.append({ type: 'step_ended', ...where, ...end });
  return reportOf(call, end);
}

export function duration(ms: number) {
  if (ms < 120_000) return `${ms / 1000} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 360_000) / 10} h`;
}

/** Leaves out times and durations, which differ between two failures that are the same. */
export const withoutTimings = (text: string) =>
  text.replace(
    /\d{1,2}:\d\d:\d\d|(?<![\d.])\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?)\b|(?<=duration(?:_ms)?:? )[\d.]+/gi,
    '',
  );
