import { ApplicationFailure, CancelledFailure, Context, log } from '@temporalio/activity';
import type { Report, StepCall } from '../src/program/messages.ts';
import type { Spec } from '../src/program/specs.ts';
import { stopLaunches } from '../src/shim/launcher.ts';
import { actionWork } from './actions/index.ts';
import { decide } from './decide.ts';
import type { Dependencies } from './dependencies.ts';
import { expireGate, openGate, takeAnswer } from './gates.ts';
import { admit, close, mayProceed } from './lifecycle.ts';
import { announce, deliver, reportProgress } from './notices.ts';
import { runProcessStep, type Work } from './process-step.ts';
import { agentWork } from './run-agent.ts';
import { commandWork } from './run-command.ts';
import { startScheduled } from './schedules.ts';

export type Activities = ReturnType<typeof createActivities>;

type Activity<Input, Output> = (dependencies: Dependencies, input: Input) => Promise<Output>;

/** What a worker does before and after each activity. It may give the work other dependencies. */
export interface Around {
  bookkeeping<T>(run: string, work: (dependencies: Dependencies) => Promise<T>): Promise<T>;
  step(call: StepCall, work: (dependencies: Dependencies) => Promise<Report>, isStop: boolean): Promise<Report>;
}

/** An error's message would go into history, and it may quote a prompt or an output. It goes to the log instead. */
export const quietly = <T>(work: Promise<T>) =>
  work.catch((error: unknown) => {
    if (error instanceof CancelledFailure || error instanceof ApplicationFailure) throw error;
    log.error('An activity failed', { error });
    throw ApplicationFailure.retryable("The worker's log has the cause", 'WorkerError');
  });

export function createActivities(dependencies: Dependencies, around?: Around) {
  function bind<Input, Output>(activity: Activity<Input, Output>) {
    // A run's workflow has its id, and that of one of its notices starts with it.
    const run = () => Context.current().info.workflowExecution?.workflowId.replace(/-.*/, '') ?? '';
    return (input: Input) =>
      quietly(around?.bookkeeping(run(), (given) => activity(given, input)) ?? activity(dependencies, input));
  }
  const step = (activity: Activity<StepCall, Report>) => (call: StepCall) =>
    quietly(
      around?.step(call, (given) => activity(given, call), activity === stopStep) ?? activity(dependencies, call),
    );

  return {
    admit: bind(admit),
    // One function under three names, which Temporal's UI shows.
    runAgent: step(runStep),
    runCommand: step(runStep),
    runAction: step(runStep),
    stopStep: step(stopStep),
    decide: bind(decide),
    openGate: bind(openGate),
    takeAnswer: bind(takeAnswer),
    expireGate: bind(expireGate),
    announce: bind(announce),
    reportProgress: bind(reportProgress),
    deliver: bind(deliver),
    mayProceed: bind(mayProceed),
    close: bind(close),
    startScheduled: (turn: Parameters<typeof startScheduled>[1]) => quietly(startScheduled(dependencies, turn)),
  };
}

function runStep(dependencies: Dependencies, call: StepCall) {
  const work: Work<Spec> =
    call.node.kind === 'agent' ? agentWork : call.node.kind === 'command' ? commandWork : actionWork;
  return runProcessStep(dependencies, call, work);
}

/** Stops the step's processes, then reads how far they had got. */
async function stopStep(dependencies: Dependencies, call: StepCall) {
  await stopLaunches(dependencies.store.run(call.run).stepDir(call.id), call.attempt);
  return runStep(dependencies, call);
}
