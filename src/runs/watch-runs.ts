import { ifStopped } from '../engine/embedded.ts';
import { isLive } from '../program/summary.ts';
import { findExecution } from './executions.ts';
import type { Session } from './session.ts';
import { stirrings } from './stirrings.ts';
import { listRuns, toView, type RunView } from './view.ts';

/** A run's record grows just before Temporal shows the change, so a run that stirs is looked at after each of these. */
const LOOKS_MS = [10, 20, 40, 80, 200, 600, 2000];
/** Some changes, such as a pause that waits for steps, leave nothing in the record. */
const SWEEP_MS = 10_000;
const LOOKS_AT_ONCE = 50;

/** Yields all runs, newest first, and from then on those that have changed, until the signal aborts. */
export async function* watchRuns(session: Session, until: AbortSignal): AsyncGenerator<RunView[]> {
  const due = new Map<string, { at: number; looks: number }>();
  const seen = new Map<string, { json: string; isLive: boolean }>();
  let sweepAt: number | undefined;
  const plan = (id: string, looks = 0) => due.set(id, { at: Date.now() + (LOOKS_MS[looks] ?? 0), looks });
  const listen = (stir: () => void, done: AbortSignal) =>
    session.store.watch((id) => {
      if (due.get(id)?.looks !== 0) plan(id);
      stir();
    }, done);
  const unpromptedMs = () => [...due.values()].reduce((next, { at }) => Math.min(next, at), sweepAt ?? 0) - Date.now();

  function isNews(view: RunView) {
    const [json, before] = [JSON.stringify(view), seen.get(view.id)];
    seen.set(view.id, { json, isLive: isLive(view.status) });
    return json !== before?.json;
  }

  async function look(id: string, looks: number) {
    due.delete(id);
    if (looks + 1 < LOOKS_MS.length) plan(id, looks + 1);
    const execution =
      (await session.store.has(id)) && (await findExecution(session, id, { unlessStopped: true }).catch(ifStopped));
    return execution ? [await toView(session, execution)] : [];
  }

  for await (const _ of stirrings(listen, { unpromptedMs }, until)) {
    const now = Date.now();
    if (sweepAt === undefined) {
      sweepAt = now + SWEEP_MS;
      yield (await listRuns(session)).filter(isNews);
    } else if (now >= sweepAt) {
      sweepAt = now + SWEEP_MS;
      const recent = await session.store.changedSince(now - 2 * SWEEP_MS);
      const working = [...seen].filter(([, run]) => run.isLive).map(([id]) => id);
      for (const id of [...recent, ...working]) if (!due.has(id)) due.set(id, { at: now, looks: LOOKS_MS.length });
    }
    const ready = [...due].filter(([, { at }]) => at <= now).slice(0, LOOKS_AT_ONCE);
    const changed = (await Promise.all(ready.map(([id, { looks }]) => look(id, looks)))).flat().filter(isNews);
    if (changed.length > 0) yield changed;
  }
}
