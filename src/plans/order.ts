import { report, type Document } from './document.ts';
import type { Draft, Reading, Wait } from './draft.ts';

/** Settles what each task depends on. The result has no cycle: a stated one is reported, and an inferred one left open. */
export function dependenciesOf(document: Document, { drafts, waits, inOrder }: Reading, implied: Wait[]) {
  const bits = new Map(drafts.map((draft, index) => [draft, 1n << BigInt(index)]));
  const direct = new Map(drafts.map((draft) => [draft, new Set<Draft>()]));
  /** A bit for each task that must come first, however indirectly. */
  const before = new Map<Draft, bigint>();
  const bitOf = (draft: Draft) => bits.get(draft) ?? 0n;
  const allBefore = (draft: Draft) => before.get(draft) ?? 0n;
  const follows = (task: Draft, other: Draft) => (allBefore(task) & bitOf(other)) !== 0n;

  function pathBetween(from: Draft, to: Draft) {
    const path = [from];
    for (let at: Draft | undefined = from; at && at !== to;) {
      at = [...(direct.get(at) ?? [])].find((next) => next === to || follows(next, to));
      if (at) path.push(at);
    }
    return path;
  }

  function add({ task, on, line }: Wait) {
    const known = allBefore(task);
    let now = known;
    for (const other of on.toSorted((a, b) => b.line - a.line)) {
      if (other === task || (!line && (now & bitOf(other)) !== 0n)) continue;
      if (!follows(other, task)) {
        direct.get(task)?.add(other);
        now |= bitOf(other) | allBefore(other);
      } else if (line) {
        const circle = [task, ...pathBetween(other, task)]
          .map(({ id }) => id)
          .join(', which waits for ')
          .replace(', which', '');
        report(document, 'error', line, `These tasks form a cycle: ${circle}. Remove one of these dependencies.`);
      }
    }
    if (now === known) return;
    for (const each of drafts) if (each === task || follows(each, task)) before.set(each, allBefore(each) | now);
  }

  waits.filter(({ line }) => line).forEach(add);
  waits.filter(({ line }) => !line).forEach(add);
  for (const task of inOrder) add({ task, on: drafts.slice(0, drafts.indexOf(task)) });
  implied.forEach(add);
  return (task: Draft) => [...(direct.get(task) ?? [])].sort((a, b) => a.line - b.line);
}
