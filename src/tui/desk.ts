import { messageOf } from '../program/errors.ts';
import type { Session } from '../runs/session.ts';
import type { Display } from './display.ts';
import { gap, span, wrap, type Line } from './text.ts';

const NEWS_MS = 5000;
const NOTICE_ROWS = 3;

export type Desk = ReturnType<typeof createDesk>;

/** What the pages share: the session, the screen, and a line for what came of a person's last action. */
export function createDesk(session: Session, display: Display) {
  const pending = new Set<Promise<void>>();
  let notice: { text: string; isTrouble: boolean; until: number } | undefined;

  function tell(text: string | undefined, isTrouble = true) {
    notice = text === undefined ? undefined : { text, isTrouble, until: isTrouble ? Infinity : Date.now() + NEWS_MS };
    display.redraw();
  }

  return {
    session,
    display,
    /** Trouble stays on the screen until the next key. */
    tell,
    /** Starts the job at once, and shows the words that it gives or the error that it throws. */
    act(job: () => Promise<string | undefined>) {
      const done = job()
        .then(
          (news) => tell(news, false),
          (error: unknown) => tell(messageOf(error)),
        )
        .finally(() => pending.delete(done));
      pending.add(done);
    },
    /** Waits for what was started, and gives any trouble that came of it, which nobody could see any more. */
    async settle() {
      if (pending.size === 0) return undefined;
      await Promise.all(pending);
      return notice?.isTrouble ? notice.text : undefined;
    },
    drawNotice(columns: number): Line[] {
      if (!notice || Date.now() > notice.until) return [];
      const rows = wrap([span(notice.text, notice.isTrouble ? 'red' : 'green')], columns - 2);
      return rows.slice(0, NOTICE_ROWS).map((row) => [gap(1), ...row]);
    },
  };
}
