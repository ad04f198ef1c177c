import { isRecord } from '../program/own.ts';
import type { Digest } from '../program/program.ts';
import type { Progress, StepId } from '../program/state.ts';
import { closedState } from './control.ts';
import type { Session } from './session.ts';
import { requireExecution } from './view.ts';

/** The for-each step and the number of the outermost item that a step is in, such as `tasks#1` and 3. */
export function itemOf(step: StepId) {
  const [id, list, number] = /^([^[]*)\[(\d+)\]/.exec(step) ?? [];
  return id && list ? { id, list, number: Number(number) } : undefined;
}

/** A title for each item of the for-eaches that are under way, by the for-each's step. A live run's worker is asked. */
export async function itemTitlesOf(session: Session, id: string): Promise<Map<StepId, string[]>> {
  const store = session.store.run(id);
  const { main, post } = await closedState(session, await requireExecution(session, id));
  const titles = new Map<StepId, string[]>();
  for (const [step, items] of [main, post].flatMap(listsIn)) {
    const list = [];
    for (const item of items) list.push(titleOf(await store.get(item)));
    titles.set(step, list);
  }
  return titles;
}

function listsIn(progress: Progress | undefined): [StepId, Digest[]][] {
  if (!progress || progress.kind === 'step') return [];
  if (progress.kind === 'finished') return listsIn(progress.restart);
  if (progress.kind !== 'branches') return listsIn(progress.child);
  if (progress.items) return [[progress.entry.id, progress.items.map(({ data }) => data)]];
  return progress.branches.flatMap((branch) => listsIn(branch.progress));
}

function titleOf(item: unknown) {
  const title = isRecord(item) ? (item.title ?? item.name ?? item.id) : item;
  return typeof title === 'string' || typeof title === 'number' ? String(title).trim().slice(0, 200) : '';
}
