import type { StepId } from '../program/state.ts';
import { titleOf } from '../program/wording.ts';
import type { Session } from './session.ts';

/** The for-each step and the number of the outermost item that a step is in, such as `tasks#1` and 3. */
export function itemOf(step: StepId) {
  const [id, list, number] = /^([^[]*)\[(\d+)\]/.exec(step) ?? [];
  return id && list ? { id, list, number: Number(number) } : undefined;
}

/** A for-each's step, and a title for each of its items. An item that has none has an empty one. */
export type ItemTitles = [list: StepId, titles: string[]];

/** Each call gives those of the for-eaches that have started since the last. It needs no engine. */
export function openItemTitles(session: Session, id: string): () => Promise<ItemTitles[]> {
  const store = session.store.run(id);
  const read = store.recordReader();
  return async () => {
    const lists: ItemTitles[] = [];
    for (const entry of await read()) {
      if (entry.type !== 'items_listed') continue;
      const titles = [];
      for (const item of entry.items) titles.push(titleOf(await store.get(item)));
      lists.push([entry.step.replace(/\/items$/, ''), titles]);
    }
    return lists;
  };
}
