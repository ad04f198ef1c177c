import { EventEmitter, once } from 'node:events';
import { placeOf, statusWords } from '../program/wording.ts';
import type { Session } from '../runs/session.ts';
import type { GateView, RunView } from '../runs/view.ts';
import { watchRuns } from '../runs/watch-runs.ts';

/** A page that is reloaded, or is in the background, comes back within this time. */
const LINGER_MS = 120_000;
const MAX_WORDS = 300;

/** As much of a run as a list shows. */
export type RunRow = Pick<
  RunView,
  'id' | 'pipeline' | 'project' | 'title' | 'status' | 'createdAt' | 'runtime' | 'costUsd' | 'costComplete'
> & {
  statusWords: string;
  place: string;
  problem?: string;
  gates: Pick<GateView, 'id' | 'prompt' | 'forAgent'>[];
};

export interface BoardNews {
  rows: RunRow[];
  /** Give it back to be told only of what has changed since. */
  cursor: number;
}

function rowOf(view: RunView): RunRow {
  const { id, pipeline, project, title, status, createdAt, runtime, costUsd, costComplete, gates, reason } = view;
  return {
    id,
    pipeline,
    project,
    title,
    status,
    createdAt,
    runtime,
    costUsd,
    costComplete,
    statusWords: statusWords(view),
    place: placeOf(view),
    problem: reason?.message.slice(0, MAX_WORDS),
    gates: gates.map((gate) => ({ id: gate.id, prompt: gate.prompt.slice(0, MAX_WORDS), forAgent: gate.forAgent })),
  };
}

/** One watch on all runs, shared by every page. A slow page is later told what changed, so nothing queues up for it. */
export function createBoard(session: Session) {
  const rows = new Map<string, { row: RunRow; changedAt: number }>();
  const news = new EventEmitter().setMaxListeners(0);
  let cursor = 0;
  let watch: { stop: AbortController; isReady: boolean; failure?: { error: unknown } } | undefined;
  let followers = 0;
  let linger: NodeJS.Timeout | undefined;

  function start() {
    const own: NonNullable<typeof watch> = { stop: new AbortController(), isReady: false };
    async function run() {
      for await (const views of watchRuns(session, own.stop.signal)) {
        cursor++;
        for (const view of views) rows.set(view.id, { row: rowOf(view), changedAt: cursor });
        own.isReady = true;
        news.emit('change');
      }
    }
    run().catch((error: unknown) => {
      own.failure = { error };
      news.emit('change');
    });
    return own;
  }

  function rest() {
    watch?.stop.abort();
    watch = undefined;
    rows.clear();
  }

  /** Starts the watch, or puts off its end. */
  function wake() {
    clearTimeout(linger);
    linger = setTimeout(() => followers === 0 && rest(), LINGER_MS).unref();
    if (!watch || watch.failure) watch = start();
    return watch;
  }

  async function* follow(since: number, until: AbortSignal): AsyncGenerator<BoardNews> {
    const own = wake();
    followers++;
    try {
      for (let told: number | undefined; !until.aborted;) {
        if (own.failure) throw own.failure.error;
        if (own.isReady && told !== cursor) {
          const after = told ?? since;
          told = cursor;
          yield { cursor, rows: [...rows.values()].flatMap(({ row, changedAt }) => (changedAt > after ? row : [])) };
        } else await once(news, 'change', { signal: until }).catch(() => {});
      }
    } finally {
      followers--;
      linger?.refresh();
    }
  }

  return { wake, follow };
}

export type Board = ReturnType<typeof createBoard>;
