import type { Bound } from '../runs/inspect.ts';

const figure = (count: number) => (Number.isSafeInteger(count) ? count.toLocaleString('en') : count.toPrecision(3));

export const counted = (count: number, one: string, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

export function describeBound({ most, perItem }: Bound) {
  const more = perItem.flatMap((count, depth) =>
    count > 0 ? `, plus ${figure(count)} for each item${' of each item'.repeat(depth)}` : [],
  );
  return `Unattended, at most ${counted(most, 'agent dispatch', 'agent dispatches')}${more.join('')}.`;
}
