import { useState } from 'react';
import { advances } from '../../../program/program.ts';
import type { Consequence } from '../../../runs/consequences.ts';
import { useAction, useApi } from '../api.ts';
import { Problem } from '../parts/states.tsx';
import { navigate, runPath } from '../router.tsx';

interface AnswerFormProps {
  run: string;
  id: string;
  /** Absent once the gate has closed. It may still have to say that an answer came too late. */
  choices?: string[];
}

export function AnswerForm({ run, id, choices }: AnswerFormProps) {
  // Feedback outlasts a look at another view, and a reload.
  const draft = `feedback ${run} ${id}`;
  const [feedback, setFeedback] = useState(() => sessionStorage.getItem(draft) ?? '');
  const { act, isBusy, error } = useAction(run);
  const consequences = useApi<Consequence[]>(`/runs/${run}/consequences`, { gate: id }).data;

  function wordsFor(choice: string) {
    const { words, withoutFeedback } = consequences?.find((each) => each.choice === choice) ?? {};
    return withoutFeedback && feedback.trim() === '' ? `without feedback, ${withoutFeedback}` : words;
  }

  function write(text: string) {
    setFeedback(text);
    sessionStorage.setItem(draft, text);
  }

  async function answer(choice: string) {
    const here = location.pathname;
    if (!(await act('answer', { gate: id, choice, feedback }))) return;
    sessionStorage.removeItem(draft);
    if (location.pathname === here) navigate(runPath(run));
  }

  return (
    <>
      {choices && (
        <>
          <label>
            Feedback for the next agent
            <textarea rows={5} value={feedback} onChange={(event) => write(event.target.value)} data-field />
          </label>
          <div className="choices">
            {choices.map((choice) => (
              <button
                key={choice}
                className={advances(choice) ? 'primary' : ''}
                disabled={isBusy}
                onClick={() => void answer(choice)}
              >
                {choice}
                <small>{wordsFor(choice)}</small>
              </button>
            ))}
          </div>
        </>
      )}
      <Problem>{error}</Problem>
      {!choices && !isBusy && feedback && <p className="muted">Your feedback was not sent: {feedback}</p>}
    </>
  );
}
