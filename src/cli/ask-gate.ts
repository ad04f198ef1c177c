import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isCancel, select } from '@clack/prompts';
import type { Answer } from '../runs/answer.ts';
import type { GateView } from '../runs/view.ts';
import { inert, stdout } from './terminal.ts';

const TYPEAHEAD_MS = 150;
const LATER = '';
const bracketedPaste = (on: boolean) => process.stdout.write(on ? '\x1b[?2004h' : '\x1b[?2004l');

/** Gives nothing if the person leaves, or the signal aborts. */
export async function askGate({ id, prompt, choices }: GateView, signal: AbortSignal): Promise<Answer | undefined> {
  // Keys pressed before the question was on the screen are not an answer to it.
  process.stdin.setRawMode(true).resume();
  await sleep(TYPEAHEAD_MS);
  process.stdin.pause();
  // No choice is selected at first, so that a stray Enter approves nothing.
  const options = [
    { value: LATER, label: 'decide later', hint: 'choose with ↑ and ↓' },
    ...choices.map((value) => ({ value })),
  ];
  const choice = await select({ message: inert(`${id}  ${prompt}`), options, signal });
  if (isCancel(choice) || choice === LATER) return undefined;
  const feedback = await askFeedback(signal);
  return feedback === undefined ? undefined : { gate: id, choice, feedback };
}

/** Enter ends it, but not inside a paste, which is often a stack trace. */
function askFeedback(signal: AbortSignal): Promise<string | undefined> {
  stdout.line(`${stdout.paint('dim', '│')}\n${stdout.paint('cyan', '◆')}  Feedback for the next agent, or just Enter`);
  const input = createInterface({
    input: process.stdin,
    output: process.stdout,
    prompt: '│  ',
    historySize: 0,
    signal,
  });
  const lines: string[] = [];
  let isPasting = false;
  const onKey = (_: unknown, key?: { name?: string }) => {
    if (key?.name?.startsWith('paste-')) isPasting = key.name === 'paste-start';
  };
  process.stdin.prependListener('keypress', onKey);
  bracketedPaste(true);
  input.prompt();
  return new Promise<string | undefined>((resolve) => {
    input.on('close', () => resolve(undefined)).on('SIGINT', () => input.close());
    input.on('line', (line) => {
      lines.push(line);
      if (isPasting) input.prompt();
      else resolve(lines.join('\n').trim());
    });
  }).finally(() => {
    bracketedPaste(false);
    process.stdin.off('keypress', onKey);
    input.close();
  });
}
