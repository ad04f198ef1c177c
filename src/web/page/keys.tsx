import { Fragment, useEffect, useState } from 'react';
import { Dialog } from './parts/dialog.tsx';
import { navigate } from './router.tsx';

function move(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

/** No key answers a gate: a stray one must approve nothing. */
const KEYS: Record<string, [words: string, act: () => void]> = {
  i: ['Inbox', () => navigate('/')],
  r: ['Runs', () => navigate('/runs')],
  s: ['Statistics', () => navigate('/stats')],
  j: ['Next row', () => move(1)],
  k: ['Previous row', () => move(-1)],
  '/': ['Search, or write feedback', () => document.querySelector<HTMLElement>('[data-field]')?.focus()],
};

export function Keys() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    function press(event: KeyboardEvent) {
      const target = event.target as HTMLElement;
      if (event.metaKey || event.ctrlKey || event.altKey || target.closest('dialog')) return;
      if (target.matches('input, textarea, select')) {
        if (event.key === 'Escape') target.blur();
        return;
      }
      const act = event.key === '?' ? () => setOpen(true) : KEYS[event.key]?.[1];
      if (act) event.preventDefault();
      act?.();
    }
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, []);
  return (
    <>
      <button className="plain wide-only" onClick={() => setOpen(true)}>
        Keys <kbd>?</kbd>
      </button>
      {isOpen && (
        <Dialog title="Keys" onClose={() => setOpen(false)}>
          <dl className="facts">
            {Object.entries(KEYS).map(([key, [words]]) => (
              <Fragment key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{words}</dd>
              </Fragment>
            ))}
          </dl>
          <p className="muted">To answer a gate, Tab from the feedback box to a choice and press Enter.</p>
        </Dialog>
      )}
    </>
  );
}
