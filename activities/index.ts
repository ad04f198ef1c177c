import { ApplicationFailure, CancelledFailure, log } from '@temporalio/activity';
import type { StepCall } from '../src/program/messages.ts';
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

export type Activities = ReturnType<typeof createActivities>;

export function createActivities(dependencies: Dependencies) {
  /** An error's message would go into history, and it may quote a prompt or an output. It goes to the log instead. */
  const bind =
    <Input, Output>(activity: (dependencies: Dependencies, input: Input) => Promise<Output>) =>
    (input: Input) =>
      activity(dependencies, input).catch((error: unknown) => {
        if (error instanceof CancelledFailure) throw error;
        log.error('An activity failed', { error });
        throw ApplicationFailure.retryable("The worker's log has the cause", 'WorkerError');
      });

  return {
    admit: bind(admit),
    // One function under three names, which Temporal's UI shows.
    runAgent: bind(runStep),
    runCommand: bind(runStep),
    runAction: bind(runStep),
    stopStep: bind(stopStep),
    decide: bind(decide),
    openGate: bind(openGate),
    takeAnswer: bind(takeAnswer),
    expireGate: bind(expireGate),
    announce: bind(announce),
    reportProgress: bind(reportProgress),
    deliver: bind(deliver),
    mayProceed: bind(mayProceed),
    close: bind(close),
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
