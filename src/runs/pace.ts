import { AUTOMATIC, type RecordEntry } from '../program/record.ts';
import type { Session } from './session.ts';
import { stirrings } from './stirrings.ts';
import { watchRun, type RunView } from './view.ts';

/** Nobody reads faster than this, and each look at a run costs the engine time too. */
const VIEW_MS = 300;
const RECORD_MS = 25;
/** How long Temporal may take to show what the record has already said. */
const LAG_MS = 500;
const URGENT: RecordEntry['type'][] = ['gate_opened', 'gate_answered', 'run_closed'];

/** Yields whenever the run's record may have grown. */
export const recordGrowth = ({ store }: Session, id: string, until: AbortSignal, pauseMs = RECORD_MS) =>
  stirrings(store.run(id).watch, { pauseMs }, until);

/** `watchRun` for a person's eyes. It passes over most of a fast run's steps, but is not late for a gate or the end. */
export async function* watchRunCalmly(session: Session, id: string, until: AbortSignal): AsyncGenerator<RunView> {
  let urgentUntil = 0;

  async function lookOut(stir: () => void, done: AbortSignal) {
    const read = session.store.run(id).recordReader();
    for await (const _ of recordGrowth(session, id, done)) {
      const news = (await read()).findLast(({ type }) => URGENT.includes(type));
      if (!news) continue;
      urgentUntil = 'by' in news && news.by === AUTOMATIC ? 0 : news.at + LAG_MS;
      if (urgentUntil) stir();
    }
  }

  const pace = { unpromptedMs: () => (Date.now() > urgentUntil ? VIEW_MS : 0) };
  // Without the look-out a view is only a little late.
  const turns = stirrings((stir, done) => void lookOut(stir, done).catch(() => {}), pace, until);
  try {
    await turns.next();
    for await (const view of watchRun(session, id, until)) {
      yield view;
      await turns.next();
    }
  } finally {
    await turns.return();
  }
}
