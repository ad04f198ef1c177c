import { setTimeout as sleep } from 'node:timers/promises';
import { AUTOMATIC, type RecordEntry } from '../program/record.ts';
import type { Session } from './session.ts';
import { watchRun, type RunView } from './view.ts';

/** Nobody reads faster than this, and each look at a run costs the engine time too. */
const VIEW_MS = 300;
const RECORD_MS = 25;
/** For a system that has no file watches left. */
const UNPROMPTED_MS = 2000;
/** How long Temporal may take to show what the record has already said. */
const LAG_MS = 500;
const URGENT: RecordEntry['type'][] = ['gate_opened', 'gate_answered', 'run_closed'];

/**
 * Yields at once, and then whenever the function given to `listen` is called, until the signal aborts.
 * All the calls during a pause count as one.
 */
export async function* stirrings(
  listen: (stir: () => void, until: AbortSignal) => void,
  { pauseMs, unpromptedMs = UNPROMPTED_MS }: { pauseMs: number; unpromptedMs?: number },
  until: AbortSignal,
): AsyncGenerator<void> {
  const done = new AbortController();
  let nap = new AbortController();
  const stir = () => nap.signal.aborted || nap.abort();
  listen(stir, done.signal);
  until.addEventListener('abort', stir, { signal: done.signal });
  try {
    while (!until.aborted) {
      nap = new AbortController();
      yield;
      await rest(pauseMs, until);
      await rest(unpromptedMs, nap.signal);
    }
  } finally {
    done.abort();
  }
}

const rest = async (ms: number, signal: AbortSignal) =>
  signal.aborted ? undefined : sleep(ms, undefined, { signal }).catch(() => {});

/** Yields whenever the run's record may have grown. */
export const recordGrowth = ({ store }: Session, id: string, until: AbortSignal, pauseMs = RECORD_MS) =>
  stirrings(store.run(id).watch, { pauseMs }, until);

/** `watchRun` for a person's eyes. It passes over most of a fast run's steps, but is not late for a gate or the end. */
export async function* watchRunCalmly(session: Session, id: string, until: AbortSignal): AsyncGenerator<RunView> {
  const done = new AbortController();
  let pause = new AbortController();
  let urgentUntil = 0;
  until.addEventListener('abort', () => pause.abort(), { signal: done.signal });

  async function lookOut() {
    const read = session.store.run(id).recordReader();
    for await (const _ of recordGrowth(session, id, done.signal)) {
      const news = (await read()).findLast(({ type }) => URGENT.includes(type));
      if (!news) continue;
      urgentUntil = 'by' in news && news.by === AUTOMATIC ? 0 : news.at + LAG_MS;
      if (urgentUntil) pause.abort();
    }
  }
  // Without it a view is only a little late.
  lookOut().catch(() => {});

  try {
    for await (const view of watchRun(session, id, until)) {
      yield view;
      pause = new AbortController();
      if (Date.now() > urgentUntil && !until.aborted) await rest(VIEW_MS, pause.signal);
    }
  } finally {
    done.abort();
  }
}
