import { openFeed, type FeedEvent } from './feed.ts';
import { openItemTitles, type ItemTitles } from './item-titles.ts';
import type { Session } from './session.ts';
import { readLogPage } from './step-detail.ts';
import { stirrings } from './stirrings.ts';
import { openTimeline, type TimelineStep } from './timeline.ts';

/** A log grows with no word in the record. */
const PACE = { pauseMs: 25, unpromptedMs: 250 };
const MAX_TAILS = 6;
const TAIL_LINES = 12;
const TAIL_COLUMNS = 400;

export interface Progress {
  /** Those that are new or have changed. */
  steps: TimelineStep[];
  /** What has happened that a timeline does not tell: answers with their words, guidance, setbacks and resumes. */
  events: FeedEvent[];
  /** Those of the for-eaches that are new. */
  itemTitles: ItemTitles[];
  /** The last lines of the steps that are working. */
  tails: { step: string; lines: string[] }[];
}

const TOLD: FeedEvent['type'][] = ['answered', 'steered', 'setback', 'resumed', 'closed'];

/** Yields what a run's files say now, and then what is new in them, until the signal aborts. It needs no engine. */
export async function* watchProgress(session: Session, id: string, until: AbortSignal): AsyncGenerator<Progress> {
  const [timeline, feed] = [openTimeline(session, id), await openFeed(session, id, { output: 'none' })];
  const readTitles = openItemTitles(session, id);
  const known = new Map<string, TimelineStep>();
  let lastTails = '';
  for await (const _ of stirrings(session.store.run(id).watch, PACE, until)) {
    const all = await timeline();
    const steps = all.filter((step) => known.get(step.id) !== step);
    for (const step of steps) known.set(step.id, step);
    const events: FeedEvent[] = [];
    for await (const item of feed()) if (item.type !== 'output' && TOLD.includes(item.type)) events.push(item);
    const itemTitles = await readTitles();
    const working = all.filter(({ status }) => status === 'running').slice(0, MAX_TAILS);
    const tails = await Promise.all(
      working.map(async (step) => {
        const { lines } = await readLogPage(session, id, step);
        return { step: step.id, lines: lines.slice(-TAIL_LINES).map((line) => line.slice(0, TAIL_COLUMNS)) };
      }),
    );
    if (steps.length + events.length + itemTitles.length > 0 || JSON.stringify(tails) !== lastTails)
      yield { steps, events, itemTitles, tails };
    lastTails = JSON.stringify(tails);
  }
}
