import { isCancel, select, text } from '@clack/prompts';
import type { Answer } from '../runs/answer.ts';
import type { GateView } from '../runs/view.ts';
import { inert } from './terminal.ts';

/** Gives nothing if the person leaves, or the signal aborts. */
export async function askGate({ id, prompt, choices }: GateView, signal: AbortSignal): Promise<Answer | undefined> {
  await discardTypeahead();
  const choice = await select({
    message: inert(`${id}  ${prompt}`),
    options: choices.map((value) => ({ value })),
    signal,
  });
  if (isCancel(choice)) return undefined;
  const feedback = await text({
    message: 'Feedback for the next agent',
    placeholder: 'none',
    defaultValue: '',
    signal,
  });
  return isCancel(feedback) ? undefined : { gate: id, choice, feedback };
}

/** An Enter pressed before the question was on the screen must not approve it. */
async function discardTypeahead() {
  process.stdin.setRawMode(true).resume();
  await new Promise((resolve) => setTimeout(resolve, 150));
  process.stdin.pause();
}
