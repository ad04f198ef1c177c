import { useState } from 'react';
import { advances } from '../../../program/program.ts';
import type { OutlineRoute } from '../../../runs/outline.ts';
import { useAction } from '../api.ts';
import { Problem } from '../parts/states.tsx';
import { navigate, runPath } from '../router.tsx';

function consequence(choice: string, routes: OutlineRoute[], hasFeedback: boolean, isNested: boolean) {
  const exits = isNested
    ? { next: 'goes on', end: 'ends this list of stages', fail: 'fails the stage' }
    : { next: 'goes on', end: 'ends the run', fail: 'fails the run' };
  const route = routes.find(({ outcome }) => outcome === choice);
  if (!route) return advances(choice) ? exits.next : exits.fail;
  if (route.needsFeedback && !hasFeedback) return `without feedback, ${exits.fail}`;
  return typeof route.goto === 'object' ? `goes to ${route.goto.stage}` : exits[route.goto];
}

interface AnswerFormProps {
  run: string;
  id: string;
  /** Absent once the gate has closed. It may still have to say that an answer came too late. */
  choices?: string[];
  routes?: OutlineRoute[];
}

export function AnswerForm({ run, id, choices, routes }: AnswerFormProps) {
  // Feedback outlasts a look at another view, and a reload.
  const draft = `feedback ${run} ${id}`;
  const [feedback, setFeedback] = useState(() => sessionStorage.getItem(draft) ?? '');
  const { act, isBusy, error } = useAction(run);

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
                {routes && <small>{consequence(choice, routes, feedback.trim() !== '', id.includes('/'))}</small>}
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
