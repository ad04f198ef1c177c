import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineQuery,
  defineSignal,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import {
  ANSWER_SIGNAL,
  PAUSE_SIGNAL,
  PROCEED_SIGNAL,
  STATE_QUERY,
  type RunEvent,
  type RunInput,
  type StepCall,
} from '../src/program/messages.ts';
import { isRecord } from '../src/program/own.ts';
import type { Program } from '../src/program/program.ts';
import type { RunState } from '../src/program/state.ts';
import { SUMMARY_MEMO, type RunSummary } from '../src/program/summary.ts';
import { bookkeeping, closing } from './activity-proxies.ts';
import { createDispatcher } from './dispatcher.ts';
import { createGateClocks } from './gate-clocks.ts';
import { endStatus, transition, wantedCalls } from './interpreter/run.ts';
import { summarise } from './interpreter/summarise.ts';
import { createAnnouncer, send } from './notices.ts';
import { createPlacement } from './placement.ts';
import { createPublisher } from './publisher.ts';

export { gatewalkNotice } from './notices.ts';
export { gatewalkScheduled } from './scheduled.ts';

/** One run. It decides nothing itself: it feeds events to the interpreter and carries out what that wants. */
export async function gatewalk(input: RunInput): Promise<RunSummary> {
  const { cancelRequested } = CancellationScope.current();
  const summary = await CancellationScope.nonCancellable(async () => {
    const { workflowId: run, firstExecutionRunId: execution } = workflowInfo();
    const admitted = await bookkeeping.admit({ run, execution, ticket: input?.ticket });
    if (admitted?.state?.id !== run) {
      upsertMemo({ [SUMMARY_MEMO]: null });
      throw ApplicationFailure.nonRetryable('Only the owner can start a run, with `gatewalk run`', 'NotAdmitted');
    }
    return drive(input, admitted.program, input.carried?.state ?? admitted.state, cancelRequested);
  });
  if (summary.status === 'failed')
    throw ApplicationFailure.nonRetryable(`Failed at ${summary.reason?.step}`, 'RunFailed');
  if (summary.status === 'cancelled' && CancellationScope.current().consideredCancelled) {
    throw new CancelledFailure('The run was cancelled');
  }
  return summary;
}

async function drive(input: RunInput, program: Program, initial: RunState, cancelRequested: Promise<never>) {
  let state = initial;
  let changed = false;
  const answers = [...(input.carried?.answers ?? [])];
  const apply = (event?: RunEvent) => {
    if (event) state = transition(program, state, event);
    changed = true;
  };
  const placement = state.workspace.pool
    ? createPlacement(
        () => state.workspace,
        (name, space) => apply({ type: 'placed', name, space }),
      )
    : undefined;
  const dispatcher = createDispatcher(
    (report) => apply(report && { type: 'report', report, at: Date.now() }),
    placement,
    input.carried,
  );
  const publish = createPublisher(input.searchable);
  const announcer = createAnnouncer(() => apply());
  const expired: string[] = [];
  const keepClocks = createGateClocks({
    remind: (id, count) => announcer.remind(summarise(program, state, dispatcher), id, count),
    expire: (id) => void expired.push(id),
  });

  cancelRequested.catch(() => apply({ type: 'cancel' }));
  setHandler(defineQuery<RunState>(STATE_QUERY), () => state);
  setHandler(defineSignal<[unknown]>(ANSWER_SIGNAL), (answer) => void answers.push(answer));
  setHandler(defineSignal<[unknown]>(PAUSE_SIGNAL), (how) => apply({ type: 'pause', now: isRecord(how) && !!how.now }));
  setHandler(defineSignal<[unknown]>(PROCEED_SIGNAL), async (signal) => {
    const allowed: unknown = await bookkeeping.mayProceed({ run: state.id, epoch: state.epoch, signal });
    if (allowed === true) apply({ type: 'proceed' });
  });
  // A cancel or pause that came before the start takes hold before anything is dispatched.
  await Promise.resolve();

  /** A person's answer comes before a timeout. With neither, it waits for something to change. */
  async function nextAnswer(gates: StepCall[]) {
    if (answers.length > 0) {
      const signal = answers.shift();
      return gates.length > 0 && bookkeeping.takeAnswer({ gates, signal });
    }
    const id = expired.shift();
    const gate = gates.find((call) => call.id === id);
    if (id === undefined) await condition(() => changed || answers.length > 0 || expired.length > 0);
    return gate && bookkeeping.expireGate(gate);
  }

  for (;;) {
    changed = false;
    const wanted = state.halt?.drain === false ? [] : wantedCalls(program, state);
    const rollingOver = workflowInfo().continueAsNewSuggested;
    dispatcher.reconcile(wanted, state.halt !== undefined || rollingOver);
    placement?.rest(dispatcher.working());
    keepClocks(state.halt || rollingOver ? [] : wanted, dispatcher.openings);
    if (!dispatcher.isBusy() && !announcer.isBusy() && endStatus(state)) break;
    const summary = summarise(program, state, dispatcher);
    const handover = rollingOver && !endStatus(state) && !announcer.isBusy() && dispatcher.handover();
    if (handover) {
      const continueAsNew = makeContinueAsNewFunc<typeof gatewalk>({ memo: { [SUMMARY_MEMO]: summary } });
      return continueAsNew({ ...input, carried: { state, answers, ...handover } });
    }
    publish(summary);
    announcer.follow(summary);

    // One at a time, so that of two answers to a gate the second finds it closed.
    const gates = state.halt ? [] : wanted.filter((call) => call.node.kind === 'gate');
    const report = await nextAnswer(gates);
    if (report) apply({ type: 'report', report, at: Date.now() });
  }

  const closed = summarise(program, state, { closed: true });
  const { finalState, deliveries } = await closing.close({ state, summary: closed });
  // Published last: a resume that sees the run closed must find its workflow closed too.
  await send(deliveries);
  publish({ ...closed, finalState });
  return { ...closed, finalState };
}
