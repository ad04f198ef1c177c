import { plain, type Block } from './blocks.ts';
import { excerpt, fieldOf, report, type Document } from './document.ts';
import type { Draft } from './draft.ts';
import { listedFiles, withStepFiles } from './files.ts';
import { verifyCommand } from './verify.ts';

const HEADING =
  /^(?:\[[ x]\]|\[?(?:done|completed?)\]?:?|\d+\.|[^\p{L}\d])*?task\s*#?(T?\d+(?:\.\d+)*[a-z]?|(?<=\s)[A-Z]\d*(?=:))(?![\p{L}\d])\s*[:：.)—–-]*\s*(.*)$/iu;
const FINISHED = '(?:done|completed?|finished|merged|skipped|abandoned|cancell?ed|dropped)';
const MARKED_DONE = new RegExp(
  `^\\[x\\]|^\\W*[✅✔✓☑]|[✅✔✓☑]\\W*(?:${FINISHED}\\b.*)?$|^~~.*~~|~~$|[([]${FINISHED}[)\\]]|\\s[—–-] ${FINISHED}$|^${FINISHED}\\b`,
  'iu',
);
export const SAYS_DONE = new RegExp(`^\\W*${FINISHED}\\b(?! *\\|)`, 'i');

/** Sections of a task that plans also write at its own level, or above it. */
const PART =
  /^(?:context brief|rollback(?: strategy)?|acceptance criteria|files|affected files|steps?(?: \d.*)?|verification command)$/;

/** Between two tasks, any other heading at their level continues the first. */
const OF_PLAN = /^(?:phase|chunk|part|milestone|wave|global|dependenc|mutation)/;

const headingOf = ({ kind, text }: Block) => (kind === 'heading' && HEADING.exec(plain(text.slice(0, 500)))) || [];

interface Section {
  heading: Block;
  id: string;
  title: string;
  blocks: Block[];
  end: number;
  parent?: Section;
}

/** The tasks under `Task N` headings, and the blocks that belong to none. */
export function headedTasks(document: Document) {
  const sections: Section[] = [];
  const outside: Block[] = [];
  let open: Section | undefined;
  let partDepth = 0;
  const lastTask = document.blocks.findLast((block) => headingOf(block).length > 0)?.line ?? 0;
  for (const [index, block] of document.blocks.entries()) {
    const isHeading = block.kind === 'heading';
    const [, id, title = ''] = headingOf(block);
    const next = document.blocks[index + 1];
    const isAside =
      block.depth === open?.heading.depth &&
      block.line < lastTask &&
      !OF_PLAN.test(block.label) &&
      next?.kind !== 'heading';
    const isPart = PART.test(block.label) || (block.label === 'implementation notes' && block.depth === partDepth);
    const isOwn = id && id === open?.id && block.depth > open.heading.depth;
    if (open && isHeading && !isOwn && (id || (block.depth <= open.heading.depth && !isPart && !isAside))) {
      open.end = block.line - 1;
      open = undefined;
    }
    if (id && !isOwn) {
      const last = sections.at(-1);
      const parent = [last, last?.parent].find(
        (each) =>
          each && each.heading.depth < block.depth && id.startsWith(each.id) && !/^\d/.test(id.slice(each.id.length)),
      );
      sections.push((open = { heading: block, id, title, blocks: [], end: document.lines.length, parent }));
      partDepth = 0;
    } else (open?.blocks ?? outside).push(block);
    if (isHeading && isPart) partDepth = block.depth;
  }
  reportSwallowed(document, sections);
  return { sections, outside };
}

/** A task that only introduces its subtasks is not run. Each of them is given its text. */
export function draftsOf(document: Document, sections: Section[]): Draft[] {
  const parents = new Set(sections.map(({ parent }) => parent));
  const isIntroduction = (section: Section) =>
    parents.has(section) && !section.blocks.some(({ label }) => /^step \d/.test(label));
  const textOf = ({ heading, end }: Section) => excerpt(document, heading.line, end);
  return sections
    .filter((section) => !isIntroduction(section))
    .map((section) => {
      const { id, title, heading, blocks, parent } = section;
      const introduction = parent && isIntroduction(parent) ? parent : undefined;
      const files = listedFiles(blocks);
      return {
        id,
        title:
          title.replace(new RegExp(`^[✅✔✓☑]\\uFE0F?|[✅✔✓☑]\\uFE0F?$|[([]${FINISHED}[)\\]]`, 'giu'), '').trim() ||
          `Task ${id}`,
        text: [...(introduction ? [textOf(introduction)] : []), textOf(section)].join('\n\n'),
        files: files.length > 0 ? withStepFiles(files, blocks) : listedFiles(introduction?.blocks ?? []),
        done: isDone(section) || Boolean(introduction && isDone(introduction)),
        verify: verifyCommand(blocks),
        line: heading.line,
        blocks: [...blocks, ...(introduction?.blocks ?? [])],
      };
    });
}

function isDone({ heading, blocks }: Section) {
  if (
    MARKED_DONE.test(heading.text.slice(0, 500)) ||
    /^[✅✔✓☑]/u.test(heading.value) ||
    SAYS_DONE.test(fieldOf(blocks, /^status$/)?.value ?? '')
  )
    return true;
  const boxes = blocks.filter(({ checked }) => checked !== undefined);
  const criteria = fieldOf(blocks, /^acceptance criteria$/)?.body ?? [];
  // Ticked preconditions say that a task can start.
  const before = new Set(fieldOf(blocks, /^(?:preconditions?|prerequisites?)$/)?.body);
  const hasOpenStep = criteria.length === 0 && blocks.some(({ label, checked }) => /^step \d/.test(label) && !checked);
  return boxes.some((box) => !before.has(box)) && boxes.every(({ checked }) => checked) && !hasOpenStep;
}

/** A fence left open hides the task after it, which would then never be done. */
function reportSwallowed(document: Document, sections: Section[]) {
  const ids = new Set(sections.map(({ id }) => id));
  for (const { id, blocks } of sections) {
    const next = String(Number(id) + 1);
    if (ids.has(next)) continue;
    const hidden = new RegExp(`^#{2,4} Task ${next}\\b`, 'm');
    const fence = blocks.find(({ kind, text, lang = '', end }) => {
      if (kind !== 'code' || !hidden.test(text)) return false;
      const isClosed = /^\s*(?:```|~~~)/.test(document.lines[end - 1] ?? '');
      return (
        !isClosed || (!/^(?:md|markdown)$/.test(lang) && (ids.has(String(Number(id) + 2)) || /^```\w/m.test(text)))
      );
    });
    if (fence)
      report(
        document,
        'error',
        fence.line,
        `This code block hides the heading of Task ${next}. Close it before that heading.`,
      );
  }
}
