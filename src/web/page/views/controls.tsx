import { useState, type ReactNode } from 'react';
import { isLive } from '../../../program/summary.ts';
import type { RunView } from '../../../runs/view.ts';
import { useAction } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Problem } from '../parts/states.tsx';

interface Control {
  /** Its button, and that of its dialog. */
  words: [string, string];
  fits(view: RunView): boolean;
  Fields(props: { view: RunView }): ReactNode;
  body(form: FormData): object;
}

const Radios = ({ name, options }: { name: string; options: Record<string, string> }) =>
  Object.entries(options).map(([value, words], index) => (
    <label key={value} className="option">
      <input type="radio" name={name} value={value} defaultChecked={index === 0} /> {words}
    </label>
  ));

const CONTROLS: Record<string, Control> = {
  steer: {
    words: ['Steer', 'Send guidance'],
    fits: ({ status }) => status !== 'passed',
    Fields: () => (
      <label>
        Each agent that starts from now on is given these words. One that is already working is not.
        <textarea name="text" rows={5} required />
      </label>
    ),
    body: (form) => ({ text: form.get('text') }),
  },
  pause: {
    words: ['Pause', 'Pause the run'],
    fits: ({ status, halting }) => isLive(status) && halting !== 'cancelled',
    Fields: () => (
      <Radios name="when" options={{ later: 'Let the working steps finish first', now: 'Stop them now' }} />
    ),
    body: (form) => ({ now: form.get('when') === 'now' }),
  },
  resume: {
    words: ['Resume', 'Resume the run'],
    fits: ({ status, halting }) => (isLive(status) ? halting === 'paused' : status !== 'passed'),
    Fields: ({ view: { status, budgetUsd } }) =>
      isLive(status) ? (
        <p>This calls off the pause.</p>
      ) : (
        <>
          <p>It goes on from where it stood. If the pipeline's files have changed:</p>
          <Radios
            name="files"
            options={{
              ask: 'Tell me',
              frozen: 'Use them as they were (--frozen)',
              reload: 'Use them as they are now (--reload)',
            }}
          />
          {budgetUsd !== undefined && (
            <label>
              A new budget for the whole run, in dollars
              <input name="budget" type="number" min="0.01" step="any" placeholder={String(budgetUsd)} />
            </label>
          )}
        </>
      ),
    body: (form) => ({
      frozen: form.get('files') === 'frozen',
      reload: form.get('files') === 'reload',
      budgetUsd: Number(form.get('budget')) || undefined,
    }),
  },
  cancel: {
    words: ['Cancel', 'Cancel the run'],
    fits: ({ status }) => isLive(status) || status === 'paused',
    Fields: () => <p>This stops all its processes. Its work is kept, and it can be resumed.</p>,
    body: () => ({}),
  },
};

export function Controls({ view }: { view: RunView }) {
  const [open, setOpen] = useState<{ name: string; control: Control }>();
  return (
    <div className="controls">
      {Object.entries(CONTROLS).map(
        ([name, control]) =>
          control.fits(view) && (
            <button
              key={name}
              className={name === 'resume' ? 'primary' : ''}
              onClick={() => setOpen({ name, control })}
            >
              {control.words[0]}
            </button>
          ),
      )}
      {open && <Asking view={view} {...open} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

function Asking({ view, name, control, onClose }: { view: RunView; name: string; control: Control; onClose(): void }) {
  const { act, isBusy, error } = useAction(view.id);
  const send = (form: FormData) => void act(name, control.body(form)).then((isDone) => isDone && onClose());
  const submit = { words: control.words[1], isBusy, isDangerous: name === 'cancel', act: send };
  return (
    <Dialog title={`${control.words[0]} ${view.id}`} submit={submit} onClose={onClose}>
      <control.Fields view={view} />
      <Problem>{error}</Problem>
    </Dialog>
  );
}
