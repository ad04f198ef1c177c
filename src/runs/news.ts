import type { Cluster } from '../engine/cluster.ts';
import { EngineStoppedError, runningEngine } from '../engine/embedded.ts';
import { messageOf } from '../program/errors.ts';
import { isLive } from '../program/summary.ts';
import type { Session } from './session.ts';
import { rest } from './stirrings.ts';
import type { GateView, RunView } from './view.ts';
import { watchRuns } from './watch-runs.ts';

const ENGINE_POLL_MS = 500;
const AFTER_ERROR_MS = 5000;

export type News = { view: RunView } & ({ type: 'started' | 'resumed' | 'closed' } | { type: 'gate'; gate: GateView });

/** What has been told of a run. */
interface Told {
  isLive: boolean;
  gates: string[];
  closedEpoch?: number;
}

/** The cluster, for one who only listens: it starts no engine. */
const asItIs = ({ cluster, home }: Session): Cluster => ({
  ...cluster,
  async call(work) {
    if (!cluster.isOutside && !(await runningEngine(home.dir))) throw new EngineStoppedError();
    return cluster.call(work, { unlessStopped: true });
  },
});

/**
 * Yields each start, resume and close since the given time, and each gate that is open or opens, once.
 * It never starts the engine, follows one that starts later, and outlasts errors, until the signal aborts.
 */
export async function* watchNews(session: Session, since: number, until: AbortSignal): AsyncGenerator<News> {
  const { store } = session;
  const told = new Map<string, Told>();

  /** A run may open and close between two looks, so its record says whether a close is a new one. */
  async function latestClose(id: string) {
    const closes = (await store.run(id).recordReader()()).filter((entry) => entry.type === 'run_closed');
    return closes.findLast(({ at }) => at >= since)?.epoch;
  }

  async function newsOf(view: RunView, mayHaveClosed: boolean): Promise<News[]> {
    const before = told.get(view.id);
    const news: News[] = !before && Date.parse(view.createdAt) >= since ? [{ type: 'started', view }] : [];
    if (!isLive(view.status)) {
      const closedEpoch = mayHaveClosed ? await latestClose(view.id) : undefined;
      told.set(view.id, { isLive: false, gates: [], closedEpoch });
      return before?.isLive || closedEpoch !== before?.closedEpoch ? [...news, { type: 'closed', view }] : news;
    }
    // To cancel a paused run is to open it for a moment.
    if (before?.isLive === false && !view.halting) news.push({ type: 'resumed', view });
    const known = before?.gates ?? [];
    const opened = view.gates.filter(({ id }) => !known.includes(id));
    told.set(view.id, { ...before, isLive: true, gates: [...known, ...opened.map(({ id }) => id)] });
    return [...news, ...opened.map((gate) => ({ type: 'gate', view, gate }) as const)];
  }

  for (let lastProblem = ''; !until.aborted;) {
    let delay = ENGINE_POLL_MS;
    try {
      if (session.cluster.isOutside || (await runningEngine(session.home.dir))) {
        let isFirst = true;
        for await (const views of watchRuns({ ...session, cluster: asItIs(session) }, until)) {
          const changed = isFirst ? new Set(await store.changedSince(since)) : undefined;
          isFirst = false;
          for (const view of views) yield* await newsOf(view, changed?.has(view.id) ?? true);
        }
      }
    } catch (error) {
      if (error instanceof EngineStoppedError) continue;
      if (messageOf(error) !== lastProblem) session.notify(`Runs cannot be watched for now: ${messageOf(error)}`);
      [lastProblem, delay] = [messageOf(error), AFTER_ERROR_MS];
    }
    await rest(delay, until);
  }
}
