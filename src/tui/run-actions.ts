import { messageOf } from '../program/errors.ts';
import { answerGate } from '../runs/answer.ts';
import { readArtifact } from '../runs/artifacts.ts';
import { consequencesAt } from '../runs/consequences.ts';
import { callOffPause, cancelRun, pauseRun } from '../runs/control.ts';
import { steerRun } from '../runs/steer.ts';
import type { RunView } from '../runs/view.ts';
import { askText, confirm, type Dialog, type Draft } from './dialog.ts';
import { openInEditor } from './editor.ts';
import type { Desk } from './desk.ts';

/** What a person can do to a run. Words that were not taken stay in their draft. */
export function createActions({ session, display, act, tell }: Desk, id: string) {
  const guidance: Draft = {};
  const feedback = new Map<string, Draft>();
  /** The gates that an answer from here is on its way to, or has closed. */
  const answered = new Set<string>();

  return {
    answered,
    answer(gate: string, choice: string): Dialog {
      const draft = feedback.get(gate) ?? {};
      feedback.set(gate, draft);
      const send = (text: string) =>
        act(async () => {
          answered.add(gate);
          tell('Sending your answer…', false);
          await answerGate(session, id, { gate, choice, feedback: text }).catch((error: unknown) => {
            answered.delete(gate);
            throw error;
          });
          return `${gate} took your answer: ${choice}`;
        });
      let title = `${choice}. Feedback for the next agent:`;
      async function explain() {
        const { words, withoutFeedback } =
          (await consequencesAt(session, id, gate)).find((each) => each.choice === choice) ?? {};
        if (words)
          title = `${choice} ${words}. Feedback${withoutFeedback ? ` (with none, it ${withoutFeedback})` : ', or just Enter'}:`;
        display.redraw();
      }
      explain().catch((error: unknown) => tell(messageOf(error)));
      return { ...askText(() => title, draft, send), gate };
    },
    steer: () =>
      askText(
        () => 'Guidance for each agent that starts from now on:',
        guidance,
        (text) =>
          act(async () => {
            await steerRun(session, id, text);
            guidance.field = undefined;
            return 'Each agent that starts from now on is given your guidance.';
          }),
      ),
    cancel: () =>
      confirm(`Cancel run ${id}, and stop all its processes?`, () =>
        act(() => cancelRun(session, id).then(() => undefined)),
      ),
    pause: ({ halting }: RunView) =>
      act(async () => {
        if (halting) return callOffPause(session, id).then(() => undefined);
        const view = await pauseRun(session, id, { now: false });
        return view.halting && 'It pauses when its working steps have finished.';
      }),
    edit: (artifact: string, after: () => void) =>
      act(async () => {
        const { path } = await readArtifact(session, id, artifact);
        await display.lend(() => openInEditor(path)).finally(after);
        return undefined;
      }),
  };
}
