import { useEffect, useRef, useState, useSyncExternalStore } from 'react';
import type { TimelineStep } from '../../runs/timeline.ts';
import type { RunView } from '../../runs/view.ts';
import type { Progress } from '../../runs/watch-progress.ts';
import type { RunRow } from '../board.ts';
import type { PageEvent } from '../events.ts';
import { SignedOutError, withQuery } from './api.ts';
import { readEvents } from './stream.ts';

const RETRY_MS = 1500;
/** A hidden tab holds no connection, as a browser has only six. It looks in this often, which keeps the engine up. */
const HIDDEN_MS = 20_000;

/** One run, as it is now. */
export interface LiveRun extends Progress {
  view: RunView;
}

export interface Live {
  connection: 'open' | 'lost' | 'signed-out';
  /** Newest first. */
  rows?: RunRow[];
  problem?: string;
  run?: { asked?: string; view?: RunView; progress?: Progress; problem?: string };
}

const merged = <T extends RunRow | TimelineStep>(known: T[] = [], changed: T[]) =>
  changed.length > 0 ? [...new Map([...known, ...changed].map((each) => [each.id, each])).values()] : known;

const joined = <T>(known: T[], added: T[]) => (added.length > 0 ? [...known, ...added] : known);

/** With `isWhole`, the progress is told from its start. */
function apply(live: Live, { type, news }: PageEvent, asked: string | undefined, isWhole: boolean): Live {
  const run = { ...(live.run?.asked === asked && live.run), asked };
  switch (type) {
    case 'runs': {
      const rows = merged(live.rows, news.rows).toSorted((a, b) => (a.createdAt < b.createdAt ? 1 : -1));
      return { ...live, connection: 'open', problem: undefined, rows };
    }
    case 'run':
      return { ...live, connection: 'open', run: { ...run, view: news, problem: undefined } };
    case 'progress': {
      const { steps, events = [], itemTitles = [] } = (!isWhole && run.progress) || {};
      const progress = {
        ...news,
        steps: merged(steps, news.steps),
        events: joined(events, news.events),
        itemTitles: joined(itemTitles, news.itemTitles),
      };
      return { ...live, run: { ...run, progress } };
    }
    case 'problem':
      return news.of === 'runs'
        ? { ...live, problem: news.message }
        : { ...live, run: { ...run, problem: news.message } };
  }
}

function onVisibility(listener: () => void) {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** All runs, and the one that is asked for in full, kept up to date by the server. */
export function useLive(run: string | undefined): Live {
  const [live, setLive] = useState<Live>({ connection: 'open' });
  const cursor = useRef(0);
  const isHidden = useSyncExternalStore(onVisibility, () => document.hidden);

  useEffect(() => {
    let connection = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let hasLeft = false;

    async function listen() {
      const address = withQuery('/events', { run: isHidden ? undefined : run, since: cursor.current });
      let hasProgress = false;
      for await (const event of readEvents(address, connection.signal)) {
        const isWhole = !hasProgress;
        hasProgress ||= event.type === 'progress';
        if (event.type === 'runs') cursor.current = event.news.cursor;
        setLive((before) => apply(before, event, run, isWhole));
        if (isHidden) return;
      }
      throw new Error('The stream ended.');
    }

    async function connect() {
      connection = new AbortController();
      const error: unknown = await listen().catch((cause: unknown) => cause);
      connection.abort();
      if (hasLeft) return;
      const isSignedOut = error instanceof SignedOutError;
      if (error) setLive((before) => ({ ...before, connection: isSignedOut ? 'signed-out' : 'lost' }));
      if (!isSignedOut) timer = setTimeout(() => void connect(), isHidden ? HIDDEN_MS : RETRY_MS);
    }

    void connect();
    return () => {
      hasLeft = true;
      clearTimeout(timer);
      connection.abort();
    };
  }, [run, isHidden]);

  return live.run?.asked === run ? live : { ...live, run: undefined };
}
