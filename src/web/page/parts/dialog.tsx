import { useEffect, useRef, type ReactNode, type SyntheticEvent } from 'react';

interface DialogProps {
  title: string;
  /** Its main button. */
  submit?: { words: string; isBusy?: boolean; isDangerous?: boolean; act(form: FormData): void };
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, submit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  function send(event: SyntheticEvent<HTMLFormElement>) {
    event.preventDefault();
    submit?.act(new FormData(event.currentTarget));
  }
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={send}>
        <h2>{title}</h2>
        {children}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          {submit && (
            <button className={submit.isDangerous ? 'danger' : 'primary'} disabled={submit.isBusy}>
              {submit.words}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
