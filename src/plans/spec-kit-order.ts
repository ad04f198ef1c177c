import { fieldsOf, type Document } from './document.ts';
import type { Draft, Wait } from './draft.ts';
import { edgesIn } from './graph.ts';
import { needsIn, referencesIn, resolverFor, type Reference } from './references.ts';

export interface Phase {
  /** The number of its user story. */
  story?: string;
  /** Its tasks, by subsection. */
  groups: { draft: Draft; parallel: boolean }[][];
}

const INLINE =
  /\b(?:depends? on|depending on|dependenc(?:y|ies):|deps?:|after|requires|blocked by|needs):? ?((?:tasks? )?\W{0,2}T\d[^);]*)/gi;

const storiesIn = (text: string) =>
  [...text.matchAll(/\b(?:US-?|(?:user )?story )(\d+)/gi)].map(([, number = '']): Reference => [number]);

/** The story that a phase's heading is about. One that is about several, or that only mentions one, has none. */
export function storyOf(heading: string) {
  const stories = new Set(storiesIn(heading).map(([number]) => number));
  const isShared = /stories|^[^:]*:\W*(?:setup|foundation|polish|integration|final)/i.test(heading);
  return stories.size === 1 && !isShared ? [...stories][0] : undefined;
}

const tasksOf = ({ groups }: Phase) => groups.flat().map(({ draft }) => draft);

export function phaseWaits(document: Document, phases: Phase[], drafts: Draft[]): Wait[] {
  const resolve = resolverFor(document, drafts);
  const inStories = (stories: Reference[]) =>
    phases.filter(({ story }) => stories.some(([number]) => number === story)).flatMap(tasksOf);
  const wordsOf = ({ blocks }: Draft) => blocks.map(({ text }) => text).join('\n');

  const stated = drafts.flatMap((task): Wait[] => {
    const references = [...wordsOf(task).matchAll(INLINE)].flatMap(([, ids = '']) => referencesIn(needsIn(ids)));
    const line = task.done ? undefined : task.line;
    return references.length > 0 ? [{ task, on: resolve(references, line, task), line }] : [];
  });

  const prose = fieldsOf(document.blocks, /dependenc|execution order/).flatMap((field) =>
    field.kind === 'heading' ? field.body : [],
  );
  const told = (read: typeof referencesIn, find: (references: Reference[]) => Draft[]) =>
    edgesIn(prose, read).flatMap(({ first, second }) => {
      const on = find(first);
      return find(second).map((task) => ({ task, on }));
    });

  const mentioned = phases.flatMap((phase) =>
    tasksOf(phase).map((task) => {
      const stories = storiesIn(needsIn(task.text.replace(/independent test/i, ''))).filter(
        ([number]) => phase.story && number !== phase.story,
      );
      const named = [...inStories(stories), ...resolve(referencesIn(needsIn(wordsOf(task))))];
      return { task, on: named.filter(({ line }) => line < task.line) };
    }),
  );
  return [
    ...stated,
    ...byPosition(phases),
    ...told(referencesIn, resolve),
    ...told(storiesIn, inStories),
    ...mentioned,
  ];
}

/** Phases follow one another, but stories start together. In a phase, only neighbours marked [P] run together. */
function byPosition(phases: Phase[]) {
  const waits: Wait[] = [];
  let base: Draft[] = [];
  const storyEnds = new Map<string, Draft[]>();
  for (const { story, groups } of phases.filter((phase) => tasksOf(phase).length > 0)) {
    let last = story ? (storyEnds.get(story) ?? base) : storyEnds.size > 0 ? [...storyEnds.values()].flat() : base;
    for (const group of groups) {
      let on = last;
      for (const [index, { draft, parallel }] of group.entries()) {
        if (!parallel || !group[index - 1]?.parallel) [on, last] = [last, []];
        last.push(draft);
        waits.push({ task: draft, on });
      }
    }
    if (story) storyEnds.set(story, last);
    else {
      base = last;
      storyEnds.clear();
    }
  }
  return waits;
}
