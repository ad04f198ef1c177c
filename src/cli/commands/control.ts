import { UsageError } from '../../program/errors.ts';
import { isLive } from '../../program/summary.ts';
import { answerGate } from '../../runs/answer.ts';
import { cancelRun, pauseRun, requireHalted } from '../../runs/control.ts';
import { LIVE_RUN, UNFINISHED_RUN, WAITING_RUN } from '../../runs/select.ts';
import { steerRun } from '../../runs/steer.ts';
import type { RunView } from '../../runs/view.ts';
import { printOutcome } from '../format-run.ts';
import { connectToRun, type RunChoice } from '../options.ts';
import { inert, printJson, stdout } from '../terminal.ts';

interface AnswerOptions extends RunChoice {
  feedback?: string;
  gate?: string;
}

export async function answer(first: string | undefined, second: string | undefined, options: AnswerOptions) {
  const [prefix, choice] = second === undefined ? [undefined, first] : [first, second];
  if (choice === undefined) throw new UsageError('Give a choice, as in: gatewalk answer RUN retry');
  const { session, id } = await connectToRun(prefix, options, WAITING_RUN);
  const taken = await answerGate(session, id, { choice, feedback: options.feedback, gate: options.gate });
  if (options.json) printJson({ id, ...taken, taken: true });
  else
    stdout.line(
      `${stdout.paint('green', '✓')} ${inert(`${taken.gate} of run ${id} took your answer: ${taken.choice}`)}`,
    );
}

export const approve = (prefix: string | undefined, options: AnswerOptions) => answer(prefix, 'approve', options);
export const reject = (prefix: string | undefined, options: AnswerOptions) => answer(prefix, 'reject', options);

export async function steer(first: string | undefined, second: string | undefined, options: RunChoice) {
  const [prefix, text] = second === undefined ? [undefined, first] : [first, second];
  if (text === undefined || (prefix === undefined && /^[0-9a-f]{4,12}$/.test(text)))
    throw new UsageError('Give the guidance in quotes, as in: gatewalk steer RUN "Keep the public API as it is."');
  const { session, id } = await connectToRun(prefix, options, UNFINISHED_RUN);
  const { status } = await steerRun(session, id, text);
  if (!isLive(status)) session.notify(`It is ${status}. Go on with: gatewalk resume ${id}`);
  if (options.json) printJson({ id, steered: true });
  else stdout.line(`${stdout.paint('green', '✓')} Each agent that run ${id} starts from now on is given this.`);
}

export async function pause(prefix: string | undefined, options: RunChoice & { now?: boolean }) {
  const { session, id } = await connectToRun(prefix, options, LIVE_RUN);
  const view = await pauseRun(session, id, { now: options.now ?? false });
  if (!view.halting || options.json) return report(view, 'paused', options);
  const steps = inert(view.steps.map((step) => step.id).join(', '));
  return stdout.line(
    `Run ${id} pauses when ${steps || 'its step'} has finished. To stop at once: gatewalk pause ${id} --now`,
  );
}

export async function cancel(prefix: string | undefined, options: RunChoice) {
  const { session, id } = await connectToRun(prefix, options, UNFINISHED_RUN);
  report(await cancelRun(session, id), 'cancelled', options);
}

function report(view: RunView, wanted: 'paused' | 'cancelled', { json }: RunChoice) {
  requireHalted(view, wanted);
  if (json) printJson(view);
  else printOutcome(stdout, view);
}
