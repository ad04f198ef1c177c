import { setTimeout as sleep } from 'node:timers/promises';
import { EngineStoppedError } from '../engine/embedded.ts';
import { isLive } from '../program/summary.ts';
import { findExecution } from './executions.ts';
import type { Session } from './session.ts';
import { listRuns, toView, type RunView } from './view.ts';

/** A run's record grows just before Temporal shows the change, so a run that stirs is looked at after each of these. */
const LOOKS_MS = [10, 20, 40, 80, 200, 600, 2000];
/** Some changes, such as a pause that waits for steps, leave nothing in the record. */
const SWEEP_MS = 10_000;

/** Yields all runs, newest first, and from then on those that have changed, until the signal aborts. */
export async function* watchRuns(session: Session, until: AbortSignal): AsyncGenerator<RunView[]> {
  const done = new AbortController();
  const due = new Map<string, { at: number; looks: number }>();
  const seen = new Map<string, { json: string; isLive: boolean }>();
  let nap = new AbortController();
  const stir = (id: string, looks = 0) => due.set(id, { at: Date.now() + (LOOKS_MS[looks] ?? 0), looks });
  session.store.watch((id) => {
    if (due.get(id)?.looks !== 0) stir(id);
    nap.abort();
  }, done.signal);
  until.addEventListener('abort', () => nap.abort(), { signal: done.signal });

  function isNews(view: RunView) {
    const [json, before] = [JSON.stringify(view), seen.get(view.id)];
    seen.set(view.id, { json, isLive: isLive(view.status) });
    return json !== before?.json;
  }

  async function look(id: string, looks: number) {
    due.delete(id);
    if (looks + 1 < LOOKS_MS.length) stir(id, looks + 1);
    try {
      const execution = (await session.store.has(id)) && (await findExecution(session, id, { unlessStopped: true }));
      return execution ? [await toView(session, execution)] : [];
    } catch (error) {
      if (error instanceof EngineStoppedError) return [];
      throw error;
    }
  }

  try {
    const all = await listRuns(session);
    all.forEach(isNews);
    yield all;
    for (let sweepAt = Date.now() + SWEEP_MS; !until.aborted;) {
      nap = new AbortController();
      const now = Date.now();
      if (now >= sweepAt) {
        sweepAt = now + SWEEP_MS;
        const recent = await session.store.changedSince(now - 2 * SWEEP_MS);
        const working = [...seen].filter(([, run]) => run.isLive).map(([id]) => id);
        for (const id of [...recent, ...working]) if (!due.has(id)) due.set(id, { at: now, looks: LOOKS_MS.length });
      }
      const ready = [...due].filter(([, { at }]) => at <= now).slice(0, 50);
      const changed = (await Promise.all(ready.map(([id, { looks }]) => look(id, looks)))).flat().filter(isNews);
      if (changed.length > 0) yield changed;
      const next = Math.min(sweepAt, ...[...due.values()].map(({ at }) => at));
      await sleep(Math.max(0, next - Date.now()), undefined, { signal: nap.signal }).catch(() => {});
    }
  } finally {
    done.abort();
  }
}
