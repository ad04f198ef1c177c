import { counted, figure } from '../program/wording.ts';
import type { Bound } from '../runs/inspect.ts';

export function describeBound({ most, perItem }: Bound) {
  const more = perItem.flatMap((count, depth) =>
    count > 0 ? `, plus ${figure(count)} for each item${' of each item'.repeat(depth)}` : [],
  );
  return `Unattended, at most ${counted(most, 'agent dispatch', 'agent dispatches')}${more.join('')}.`;
}
