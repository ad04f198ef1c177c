import { isLive } from '../program/summary.ts';
import type { Session } from '../runs/session.ts';
import type { RunView } from '../runs/view.ts';
import { createDesk } from './desk.ts';
import { openDisplay } from './display.ts';
import { openListPage } from './list-page.ts';
import { openRunPage } from './run-page.ts';

export interface DashboardOptions {
  /** Without one, it lists all runs. */
  id?: string;
  scope?: string;
  /** Which runs to list. */
  wanted?(view: RunView): boolean;
  /** Whether a run that has ended already stays on the screen. */
  lingers?: boolean;
  /** The dashboard closes when this aborts, and aborts it with `interrupt` or `detach` when the person leaves. */
  leave: AbortController;
  /** Sends what would be printed meanwhile to the listener, and gives the function that stops that. */
  divert(listener: (message: string) => void): () => void;
}

/** Fills the terminal until the person leaves or the run ends, and then gives the last view of it. */
export async function showDashboard(given: Session, options: DashboardOptions): Promise<RunView | undefined> {
  const { id, scope, leave } = options;
  if (leave.signal.aborted) return undefined;
  const session: Session = { ...given, via: 'dashboard' };
  const detach = () => leave.abort('detach');
  const display = openDisplay({ interrupt: () => leave.abort('interrupt'), hangUp: detach });
  const desk = createDesk(session, display);
  const undivert = options.divert(desk.tell);
  const over = new AbortController();
  let last: RunView | undefined;

  function showRun(run: string, end: () => void, fail: (error: unknown) => void) {
    let mayEnd = !options.lingers;
    function onView(view: RunView) {
      last = view;
      if (isLive(view.status)) mayEnd = true;
      else if (mayEnd) end();
    }
    const page = openRunPage(desk, { id: run, scope, onView, leave: detach }, over.signal);
    page.done.catch(fail);
    display.show(page);
  }

  function showList(fail: (error: unknown) => void) {
    let visit = new AbortController();
    over.signal.addEventListener('abort', () => visit.abort());
    function back() {
      visit.abort();
      display.show(list);
    }
    function open(run: string) {
      visit.abort();
      visit = new AbortController();
      const page = openRunPage(desk, { id: run, leave: detach, back }, visit.signal);
      page.done.catch(fail);
      display.show(page);
    }
    const list = openListPage(desk, { open, leave: detach, wanted: options.wanted }, over.signal);
    list.done.catch(fail);
    display.show(list);
  }

  try {
    await new Promise<void>((end, fail) => {
      leave.signal.addEventListener('abort', () => end());
      if (id === undefined) showList(fail);
      else showRun(id, end, fail);
    });
  } finally {
    over.abort();
    await display.close();
    undivert();
  }
  const trouble = await desk.settle();
  if (trouble) session.notify(trouble);
  return last;
}
