import { wantedCalls } from '../../workflows/interpreter/run.ts';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { PAUSE_SIGNAL, PROCEED_SIGNAL, STATE_QUERY } from '../program/messages.ts';
import type { Program } from '../program/program.ts';
import type { RunState } from '../program/state.ts';
import { isLive } from '../program/summary.ts';
import { stopLaunches } from '../shim/launcher.ts';
import { descendsFrom } from '../shim/processes.ts';
import { isNamed, type Execution } from './executions.ts';
import type { Session } from './session.ts';
import { requireExecution, viewRun, waitForRun, type RunView } from './view.ts';

/** Long enough for a worker that has just died to be replaced. */
export const CONFIRM_MS = 30_000;

export function refuseOwnStep(id: string) {
  if (descendsFrom(`GATEWALK_RUN=${id}`))
    throw new UsageError("A step cannot answer its own run's gates, steer it, or stop or resume it.");
}

/** For whoever asked for a pause or a cancel, and has to be told if the run ended first. */
export function requireHalted(view: RunView, wanted: 'paused' | 'cancelled') {
  if ((view.halting ?? view.status) === wanted) return view;
  throw new GatewalkError(`Run ${view.id} has already ended: it is ${view.status}.`);
}

/** A run that has closed in the meantime is no error: the caller looks at what it came to. */
function ifClosed(error: unknown) {
  if (!isNamed(error, 'WorkflowNotFoundError')) throw error;
}

export const signalRun = ({ cluster }: Session, id: string, signal: string, message: unknown) =>
  cluster.call((client) => client.workflow.getHandle(id).signal(signal, message)).catch(ifClosed);

async function confirm(session: Session, id: string, test: (view: RunView) => boolean): Promise<RunView> {
  const view = await waitForRun(
    session,
    id,
    (each) => !isLive(each.status) || test(each),
    AbortSignal.timeout(CONFIRM_MS),
  );
  if (view) return view;
  throw new GatewalkError(`Run ${id} has not acted on it yet. It will as soon as a worker is running.`);
}

/** Working steps finish first, unless `now`. It returns once the run is paused, or is only waiting for them. */
export async function pauseRun(session: Session, id: string, { now }: { now: boolean }): Promise<RunView> {
  refuseOwnStep(id);
  await signalRun(session, id, PAUSE_SIGNAL, { now });
  return confirm(session, id, ({ halting }) => !now && halting !== undefined);
}

/** Undoes a pause that is still waiting for steps. Any other halt is left to run its course. */
export async function callOffPause(session: Session, id: string) {
  const { halting, epoch } = (await requireExecution(session, id)).summary;
  if (!halting) return;
  const store = session.store.run(id);
  const ticket = await store.issue({ kind: 'proceed', epoch });
  await store.share();
  await signalRun(session, id, PROCEED_SIGNAL, { id: ticket });
  await waitForRun(session, id, (view) => !view.halting);
  await store.revoke(ticket);
}

/** It returns once no process of the run is left. */
export async function cancelRun(session: Session, id: string): Promise<RunView> {
  refuseOwnStep(id);
  const execution = await requireExecution(session, id);
  if (isLive(execution.summary.status)) {
    await session.cluster.call((client) => client.workflow.getHandle(id).cancel()).catch(ifClosed);
    const view = await confirm(session, id, () => false);
    return view.status === 'paused' ? cancelRun(session, id) : view;
  }
  if (execution.terminated) await clearUp(session, execution);
  if (execution.summary.status !== 'paused') return viewRun(session, id);
  // Only an execution can change what a run's status is.
  const { execute } = await import('./execute.ts');
  const state = await closedState(session, execution);
  const program = await session.store.run(id).get<Program>(state.program);
  await execute(session, program, { ...state, epoch: state.epoch + 1, halt: { status: 'cancelled', drain: false } });
  return confirm(session, id, () => false);
}

/** A terminated execution had no chance to stop its steps, or to forget its environment. */
async function clearUp(session: Session, execution: Execution) {
  const store = session.store.run(execution.summary.id);
  const [state, claim] = await Promise.all([closedState(session, execution), store.currentEpoch()]);
  const calls = wantedCalls(await store.get<Program>(state.program), state);
  await Promise.all(calls.map(({ id, attempt }) => stopLaunches(store.stepDir(id), attempt)));
  if (claim) await session.environments.remove(claim.ticket);
}

/** A terminated execution kept no final state, so it is asked: the worker replays its history. */
export async function closedState(session: Session, { runId, summary }: Execution): Promise<RunState> {
  if (summary.finalState) return session.store.run(summary.id).get(summary.finalState);
  return session.cluster.call((client) => client.workflow.getHandle(summary.id, runId).query<RunState>(STATE_QUERY));
}
