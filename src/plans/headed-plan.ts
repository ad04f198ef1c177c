import type { Block } from './blocks.ts';
import { excerpt, fieldsOf, report, textOf, type Document } from './document.ts';
import type { Draft, Reading, Wait } from './draft.ts';
import { edgesIn, GRAPH, isDrawing } from './graph.ts';
import { draftsOf, headedTasks, SAYS_DONE } from './headed-tasks.ts';
import { limitTasks } from './limits.ts';
import {
  DEPENDS,
  keyOf,
  needsIn,
  NOTHING,
  PRECONDITIONS,
  referencesIn,
  resolverFor,
  type Resolve,
} from './references.ts';

const MUTATIONS = /^mutations?(?: log)?$/;
const PULL_REQUESTS = /^pr references$/;
const BINDS =
  /constraints|conventions|^(?:objective|goal|architecture|invariants|out of scope|non-goals)$|^(?:phase|chunk|part) /;

/** Reads the two formats whose tasks are headings: SDD and superpowers. */
export function readHeadedPlan(document: Document): Reading | undefined {
  const { sections, outside } = headedTasks(document);
  if (sections.length === 0) return undefined;
  const drafts = withoutSplit(draftsOf(document, sections), outside);
  limitTasks(drafts);
  const format = isSdd(drafts, outside) ? 'sdd' : 'superpowers';
  const dropped = droppedTasks(outside);
  const resolve = resolverFor(document, drafts, dropped);
  markDone(drafts, outside, resolve, dropped);

  const graph = fieldsOf(outside, GRAPH).flatMap(({ body }) => body);
  const waits: Wait[] = edgesIn(graph).flatMap(({ first, second, line }) => {
    const on = resolve(first, line);
    return resolve(second, line).map((task) => ({ task, on: on.filter((each) => each !== task), line }));
  });
  const inOrder = new Set<Draft>();
  const silent: Draft[] = [];
  for (const [index, task] of drafts.entries()) {
    const fields = [DEPENDS, PRECONDITIONS].flatMap((name) => fieldsOf(task.blocks, name));
    const said = needsIn(fields.map(textOf).join('\n'));
    const references = fields.flatMap((field) => referencesIn(needsIn(textOf(field))));
    const line = task.done ? undefined : fields[0]?.line;
    const on = resolve(references, line, task);
    if (/\b(?:previous|preceding|prior) task\b/i.test(said)) on.push(...drafts.slice(Math.max(0, index - 1), index));
    if (on.length > 0) waits.push({ task, on, line });
    if (/\b(?:previous|preceding|prior|earlier|other|above|all) tasks\b/i.test(said) && !NOTHING.test(said))
      inOrder.add(task);
    else if (references.length === 0 && !(fields.length > 0 && NOTHING.test(said))) silent.push(task);
  }

  const drawing = graph.find(isDrawing);
  if (drawing)
    report(
      document,
      'warning',
      drawing.line,
      'This graph is a drawing, so the tasks run in the order of the file. Write one chain on each line, such as "Task 1 → Task 2".',
    );
  const unplaced = format === 'superpowers' || waits.length === 0 ? silent : [];
  for (const task of drawing ? drafts : unplaced) inOrder.add(task);
  warnOfDropped(document, waits, dropped);
  return {
    format,
    context: contextOf(document, outside, sections[0]?.heading.line ?? 0),
    drafts,
    waits,
    inOrder: [...inOrder],
  };
}

function isSdd(drafts: Draft[], outside: Block[]) {
  const has = (name: RegExp) => drafts.some(({ blocks }) => blocks.some(({ label }) => name.test(label)));
  if (has(/^context brief$/)) return true;
  if (has(/^files$|^step \d/)) return false;
  return (
    has(/^(?:affected files|verification command|rollback strategy|stack)$/) ||
    outside.some(({ label }) => MUTATIONS.test(label) || /^(?:tech layers|objective|dependency graph)$/.test(label))
  );
}

/** The cells of a section's table, by column. */
function tableOf(blocks: Block[], section: RegExp, ...names: RegExp[]) {
  return fieldsOf(blocks, section)
    .flatMap(({ body }) => body)
    .flatMap(({ cells, columns }) =>
      cells && columns ? [names.map((name) => cells[columns.findIndex((column) => name.test(column))] ?? '')] : [],
    );
}

const mutationsIn = (outside: Block[]) => tableOf(outside, MUTATIONS, /type|mutation/, /task/);

/** The tasks that the Mutations Log has skipped or abandoned, and not put back since. */
function droppedTasks(outside: Block[]) {
  const dropped = new Set<string>();
  for (const [type = '', tasks = ''] of mutationsIn(outside))
    for (const [first, last] of referencesIn(tasks.replace(/\(.*/, ''))) {
      const between = Array.from({ length: Number(last) - Number(first) }, (_, step) => String(Number(first) + step));
      for (const key of [...between, first, last ?? first].map(keyOf))
        if (/^\W*(?:skip|abandon)\w*\W*$/i.test(type)) dropped.add(key);
        else if (/^\W*insert/i.test(type)) dropped.delete(key);
    }
  return dropped;
}

/** A task that the Mutations Log has split into `2a` and `2b` is replaced by them, though its section remains. */
function withoutSplit(drafts: Draft[], outside: Block[]) {
  const ids = new Set(drafts.map(({ id }) => id));
  const split = new Set(
    mutationsIn(outside).flatMap(([type = '', tasks = '']) =>
      /^\W*split\W*$/i.test(type) ? referencesIn(tasks).flat() : [],
    ),
  );
  return drafts.filter(({ id }) => !(split.has(id) && ids.has(`${id}a`) && ids.has(`${id}b`)));
}

function markDone(drafts: Draft[], outside: Block[], resolve: Resolve, dropped: Set<string>) {
  const status = outside.find(({ label, line }) => label === 'status' && line < (drafts[0]?.line ?? 0));
  const pulls = tableOf(outside, PULL_REQUESTS, /task/, /status/).map(([tasks = '', state = '']) => ({
    tasks: resolve(referencesIn(tasks)),
    merged: SAYS_DONE.test(state),
  }));
  const unmerged = new Set(pulls.flatMap(({ tasks, merged }) => (merged ? [] : tasks)));
  const finished = [
    ...(/^\W*(?:completed?|done)\W*(?:\(.*|\d.*)?$/i.test(status?.value ?? '') ? drafts : []),
    ...resolve([...dropped].map((key) => [key])),
    ...pulls.flatMap(({ tasks }) => tasks).filter((task) => !unmerged.has(task)),
  ];
  for (const task of finished) task.done = true;
}

function warnOfDropped(document: Document, waits: Wait[], dropped: Set<string>) {
  const warned = new Set<Draft>();
  for (const { task, on } of waits) {
    const gone = on.find(({ id }) => dropped.has(keyOf(id)));
    if (!gone || task.done || warned.has(task)) continue;
    warned.add(task);
    report(
      document,
      'warning',
      task.line,
      `Task ${task.id} depends on Task ${gone.id}, which the Mutations Log drops. It will run without it.`,
    );
  }
}

/** All that stands before the first task, and the later sections that bind every task, without the bookkeeping. */
function contextOf(document: Document, outside: Block[], firstTask: number) {
  const keep = new Set<number>();
  const mark = (first: number, last: number, kept: boolean) => {
    for (let line = first; line <= last; line++) keep[kept ? 'add' : 'delete'](line);
  };
  const lastLine = ({ end, body }: { end: number; body: Block[] }) => body.at(-1)?.end ?? end;
  mark(1, firstTask - 1, true);
  const later = outside.filter(({ line }) => line > firstTask);
  for (const field of fieldsOf(later, BINDS))
    for (const { line, end } of field.body.length > 0 || field.kind !== 'heading' ? [field, ...field.body] : []) {
      mark(line, end, true);
      if (/^[\s|:-]*$/.test(document.lines[end] ?? '')) keep.add(end + 1);
    }
  for (const name of [/^dependency graph$/, MUTATIONS, PULL_REQUESTS])
    for (const field of fieldsOf(outside, name)) mark(field.line, lastLine(field), false);
  for (const [index, block] of outside.entries()) {
    const isQuote = document.lines[block.line - 1]?.trimStart().startsWith('>');
    const isForAgents = isQuote && /sub-skill|superpowers:|for (?:claude|agentic workers)/i.test(block.text);
    const isBare =
      block.kind === 'heading' && block.line < firstTask && (outside[index + 1]?.line ?? Infinity) > firstTask;
    if (isForAgents || isBare || /^(?:created|status)$/.test(block.label)) mark(block.line, block.end, false);
  }
  const lines = document.lines.filter((line, index) => keep.has(index + 1) && line.trim() !== '---');
  return excerpt({ ...document, lines }, 1, lines.length)
    .replace(/^<!--(?:(?!<!--)[^])*?-->$/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
