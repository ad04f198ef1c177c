import { stagesIn, type ForEach, type Node, type Program, type Sequence } from '../../src/program/program.ts';
import type { Item } from '../../src/program/state.ts';
import { allowances, unattendedWalk, type Jump } from './jumps.ts';

/** The most agent dispatches that a run can make with no person answering. */
export interface Bound {
  most: number;
  /** More for each item of the longest list that is known only at run time, then for each item within an item. */
  perItem: number[];
}

/** Gives a for-each's items, if the pipeline lists them itself. */
export type KnownItems = (node: ForEach) => Pick<Item, 'apart'>[] | undefined;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
/** A count may have overflowed, and nothing times that is still nothing. */
const times = (a: number, b: number) => a && b && a * b;

export function boundOf({ main, post }: Program, knownItems: KnownItems): Bound {
  /** The dispatches that lie inside exactly `depth` lists of unknown length. */
  function cost(node: Node, depth: number): number {
    if (node.kind === 'parallel') return sum(node.stages.map((stage) => cost(stage.node, depth)));
    if (node.kind === 'sequence') {
      const costs = node.stages.map((stage) => cost(stage.node, depth));
      return costOfList(node, costs);
    }
    if (node.kind !== 'for_each') return node.kind === 'agent' && depth === 0 ? 1 : 0;
    const items = knownItems(node);
    if (!items) return depth === 0 ? 0 : cost(node.apart ?? node.body, depth - 1);
    const apart = items.filter((item) => item.apart).length;
    const each = (count: number, body: Sequence) => count && times(count, cost(body, depth));
    return node.apart ? each(apart, node.apart) + each(items.length - apart, node.body) : each(items.length, node.body);
  }

  const nesting = (node: Node): number =>
    Math.max(
      0,
      ...[node, ...stagesIn(node).map((stage) => stage.node)].map((each) =>
        each.kind === 'for_each' ? nesting(each.body) + (knownItems(each) ? 0 : 1) : 0,
      ),
    );

  const length = 1 + Math.max(nesting(main), nesting(post));
  const [most = 0, ...perItem] = Array.from({ length }, (_, depth) => cost(main, depth) + cost(post, depth));
  return { most, perItem: perItem.slice(0, perItem.findLastIndex(Boolean) + 1) };
}

/** A stage runs once, and once more for each jump back over it. Each round of a loop is taken to be its dearest. */
function costOfList(list: Sequence, costs: number[]): number {
  const { reached, jumps, places } = unattendedWalk(list);
  const counted = costs.map((cost, index) => (reached.has(index) ? cost : 0));

  /** Before the run gets to the stage, another route may lead straight to it, or bring a `skip` of its own. */
  const isSurelySkipped = (name: string, index: number) =>
    !jumps.some(
      ({ from, to, route }) =>
        from < index && ((to === index && route.goto !== 'next') || (route.skip && !route.skip.includes(name))),
    );
  function costOfRound({ from, to, route }: Jump) {
    const skipped = (route.skip ?? []).flatMap((name) => {
      const index = places.get(name) ?? to;
      return index > to && isSurelySkipped(name, index) ? index : [];
    });
    return sum(counted.slice(to, from + 1).filter((_, offset) => !skipped.includes(to + offset)));
  }

  const rounds = allowances(list, jumps).map(({ back, most }) => times(most, Math.max(...back.map(costOfRound))));
  return sum(counted) + sum(rounds);
}
