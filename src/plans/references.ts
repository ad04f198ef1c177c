import type { Draft } from './draft.ts';
import { report, type Document } from './document.ts';

const ID = String.raw`\d{1,5}(?:\.\d{1,3})*[a-z]?(?![a-z\d])`;
const NAME = String.raw`(?:\btasks?[ _-]?#?|\bT)`;
const RANGE = String.raw` ?(?:[-–]|\.\.|through|to) ?`;
const MENTION = new RegExp(`${NAME}${ID}(?:(?:${RANGE}| ?(?:,(?: and)?|and|or|[&+/]) ?)${NAME}?${ID})*`, 'gi');
const STEP = new RegExp(`(${RANGE})?${NAME}?(${ID})`, 'gi');
const NOT_A_NEED =
  /\b(?:parallel|independent|alongside|concurrent|before|blocks|unblocks|unlike|regardless|(?:needed|used|required|consumed) by|(?:not?|n't|without) (?:\w+ )?(?:depend|need|requir|wait))/i;

export const DEPENDS = /^(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|requires|after)$/;
export const PRECONDITIONS = /^pre-?conditions?$/;
export const NOTHING = /^\W*(?:none|nothing|n\/a|no (?:dep|pre)|$)/i;

/** `T007`, `t7` and `7` are one id. */
export const keyOf = (id: string) => id.toLowerCase().replace(/^t?0*(?=\d)/, '');

/** An id, or the two ends of a range. */
export type Reference = [from: string, to?: string];

/** The tasks that a text names: `Task 2`, `Tasks 1, 3 and 4`, `T004-T007`, or nothing but numbers. */
export function referencesIn(text: string) {
  const words = text.replace(/[*`]/g, '').trim();
  const named = /^#?\d[\d\s,.&+#–-]*(?:[a-z]\b[\d\s,]*|and [\d#]+)*$/.test(words.slice(0, 200))
    ? `Task ${words.replaceAll('#', '')}`
    : words;
  const references: Reference[] = [];
  for (const { 0: mention, index } of named.matchAll(MENTION)) {
    const steps = [...mention.matchAll(STEP)];
    // In "Task 1 - 3 tables exist", the 3 counts tables.
    const counts =
      /^task ?\S+(?: [-–]|,) \d+$/i.test(mention) &&
      /^ (?!complete|done|are|must|merged)[a-z]/.test(named.slice(index + mention.length, index + mention.length + 12));
    for (const [, range, id = ''] of counts ? steps.slice(0, 1) : steps) {
      const last = references.at(-1);
      if (range && last) last[1] = id;
      else references.push([id]);
    }
  }
  return references;
}

/** The part of a text that says what is needed, without "in parallel with Task 2" and the like. */
export const needsIn = (text: string) =>
  text
    .split(/[;\n()—]|\.\s/)
    .filter((clause) => !/\b(?:is|are) not (?:needed|required)|\bcan run (?:in parallel|alongside)\W*$/i.test(clause))
    .map((clause) => (/^\s*before\b/i.test(clause) ? clause : clause.split(NOT_A_NEED)[0]))
    .join('\n');

export type Resolve = (references: Reference[], line?: number, from?: Draft) => Draft[];

/** Finds the tasks that references mean. Given a line, it reports there those that mean none. */
export function resolverFor(document: Document, drafts: Draft[], dropped = new Set<string>()): Resolve {
  const [exact, parts] = [new Map<string, Draft[]>(), new Map<string, Draft[]>()];
  for (const draft of drafts) {
    const key = keyOf(draft.id);
    const whole = key.replace(/(?:[a-z]|\.\d+)$/, '');
    exact.set(key, [...(exact.get(key) ?? []), draft]);
    parts.set(whole, [...(parts.get(whole) ?? []), draft]);
  }

  function find(id: string, line?: number, from?: Draft) {
    const all = exact.get(keyOf(id)) ?? parts.get(keyOf(id)) ?? [];
    if (all.length === 0 && line && !dropped.has(keyOf(id)))
      report(
        document,
        'error',
        line,
        `The plan has no task ${/^T/i.test(drafts[0]?.id ?? '') ? 'T' : ''}${id} to depend on. Correct the number, or add the task.`,
      );
    const earlier = all.filter((each) => from && each.line < from.line);
    return earlier.length > 0 ? earlier : all;
  }

  return (references, line, from) => {
    const found = references.flatMap(([first, last]) => {
      const ends = [...find(first, line, from), ...(last ? find(last, line, from) : [])];
      if (!last || ends.length === 0) return ends;
      const places = ends.map((each) => drafts.indexOf(each));
      return drafts.slice(Math.min(...places), Math.max(...places) + 1);
    });
    return [...new Set(found)].filter((each) => each !== from);
  };
}
