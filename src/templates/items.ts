import { isRecord } from '../program/own.ts';
import type { ItemsSpec } from '../program/specs.ts';
import type { Item } from '../program/state.ts';
import { renderValue, toText, type Values } from './render.ts';

export const MAX_ITEMS = 500;

export type PlannedItem = Omit<Item, 'data'> & { value: unknown };
export type ItemPlan = { items: PlannedItem[] } | { problem: string };

/** A text, or its only code block, is read as JSON if it is a list, and otherwise as an item on each line. */
export function listItems({ list, from = [], order }: ItemsSpec, values: Values): ItemPlan {
  const value = list ?? renderValue(from, values);
  if (Array.isArray(value)) return planItems(value, order);
  if (typeof value !== 'string')
    return { problem: value === undefined ? 'The list of items has no value.' : 'The items are not a list.' };
  const blocks = [...value.matchAll(/^ *```.*\r?\n([^]*?)^ *```/gm)];
  if (blocks.length > 1)
    return { problem: 'The list of items has several code blocks, so it is not clear which holds them.' };
  const text = blocks[0]?.[1] ?? value;
  try {
    const parsed: unknown = JSON.parse(text);
    if (Array.isArray(parsed)) return planItems(parsed, order);
    if (typeof parsed === 'object') return { problem: 'The items are not a list.' };
  } catch {
    if (/^\s*\[\s*["{]|^\[\d+ earlier bytes/.test(text))
      return { problem: 'The list of items is cut short, or is not valid JSON.' };
  }
  return planItems(
    text
      .split(/\r?\n/)
      .map((line) => line.trim())
      .filter(Boolean),
    order,
  );
}

const listOf = (item: unknown, key: string) => (isRecord(item) ? [item[key] ?? []].flat().map(toText) : []);

/** Works out which items must wait for which: by `depends_on`, and so that no two writers meet in a file. */
export function planItems(values: unknown[], order: ItemsSpec['order']): ItemPlan {
  if (values.length > MAX_ITEMS) return { problem: `There are ${values.length} items, and the limit is ${MAX_ITEMS}.` };
  const ids = values.map((value, index) => (isRecord(value) && toText(value.id)) || String(index + 1));
  const items: PlannedItem[] = [];
  for (const [index, value] of values.entries()) {
    const needed = listOf(value, 'depends_on');
    const odd = needed.find((id) => !ids.includes(id) || ids.indexOf(id) !== ids.lastIndexOf(id));
    if (odd !== undefined)
      return {
        problem: `Item ${ids[index]} depends on "${odd}", which ${ids.includes(odd) ? 'several items have' : 'no item has'} as its id.`,
      };
    items.push({ value, after: needed.map((id) => ids.indexOf(id)) });
  }

  const sorted = new Set<number>();
  while (sorted.size < items.length) {
    const next = items.findIndex(({ after }, index) => !sorted.has(index) && after.every((each) => sorted.has(each)));
    if (next < 0)
      return {
        problem: `These items wait for one another: ${ids.filter((_, index) => !sorted.has(index)).join(', ')}.`,
      };
    sorted.add(next);
  }
  return { items: order === 'any' ? items : keptApart(items, [...sorted], order === 'by_files') };
}

function keptApart(items: PlannedItem[], sorted: number[], byFiles: boolean): PlannedItem[] {
  const claims = items.map(({ value }) => (byFiles ? listOf(value, 'files').map(claimOf) : []));
  const planned = [...items];
  /** The last item that needs the workspace to itself, and those that have come since. */
  let alone: number[] = [];
  let together: number[] = [];
  for (const index of sorted) {
    const [item, files = []] = [items[index], claims[index]];
    const meets = (other: number) =>
      files.length === 0 ||
      claims[other]?.some((theirs) => files.some((ours) => ours.startsWith(theirs) || theirs.startsWith(ours)));
    if (item)
      planned[index] = { ...item, behind: [...alone, ...together.filter(meets)], apart: files.length > 0 || undefined };
    if (files.length > 0) together.push(index);
    else [alone, together] = [[index], []];
  }
  return planned;
}

/** The part of a path that is certain. A file or folder ends in `/`, so that `a.js` does not cover `a.json`. */
function claimOf(file: string) {
  const path = file
    .trim()
    .toLowerCase()
    .replace(/^(?:\.?\/)+|\/+$/g, '')
    .replace(/^\.$/, '*');
  const glob = path.search(/[*?{]/);
  return glob < 0 ? `${path}/` : path.slice(0, glob);
}
