import { ApplicationFailure, CancelledFailure, log } from '@temporalio/activity';
import type { StepCall } from '../src/program/messages.ts';
import { stopLaunches } from '../src/shim/launcher.ts';
import type { Dependencies } from './dependencies.ts';
import { openGate, takeAnswer } from './gates.ts';
import { admit, close, mayProceed } from './lifecycle.ts';
import { runAction } from './run-action.ts';
import { runAgent } from './run-agent.ts';
import { runCommand } from './run-command.ts';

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
    runAgent: bind(runAgent),
    runCommand: bind(runCommand),
    stopStep: bind(stopStep),
    runAction: bind(runAction),
    openGate: bind(openGate),
    takeAnswer: bind(takeAnswer),
    mayProceed: bind(mayProceed),
    close: bind(close),
  };
}

/** Stops the step's processes, then reads how far they had got. */
async function stopStep(dependencies: Dependencies, call: StepCall) {
  await stopLaunches(dependencies.store.run(call.run).stepDir(call.id), call.attempt);
  return (call.node.kind === 'agent' ? runAgent : runCommand)(dependencies, call);
}
