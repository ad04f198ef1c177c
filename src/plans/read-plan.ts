import { stripVTControlCharacters } from 'node:util';
import { plain, readBlocks } from './blocks.ts';
import { checkTasks } from './checks.ts';
import { excerpt, fieldOf, report, textOf, type Document } from './document.ts';
import type { Draft, Reading } from './draft.ts';
import { unwrapped } from './fences.ts';
import { FILES, listedFiles } from './files.ts';
import { readHeadedPlan } from './headed-plan.ts';
import { limitText, Refusal } from './limits.ts';
import { withLockFiles } from './lock-files.ts';
import { dependenciesOf } from './order.ts';
import { isOutside } from './path-words.ts';
import type { Plan, PlanFormat } from './plan.ts';
import { resolverFor } from './references.ts';
import { sharedStateWaits } from './shared-state.ts';
import { readSpecKit } from './spec-kit.ts';
import { STACK, stackOf } from './stack.ts';
import { verifyCommand } from './verify.ts';

export { openTasks } from './open-tasks.ts';

const EXPECTED =
  'This is not a plan: it has no tasks and no files. Expected headings such as "### Task 1: Title", lines such as ' +
  '"- [ ] T001 Title", or a "Files" section that lists paths. "gatewalk plan --template" prints a plan to fill in.';

/** Reads a plan in any of its formats. It never throws: what is wrong is in `problems`. */
export function readPlan(text: string, file: string): Plan {
  const lines = unwrapped(text.replace(/^\uFEFF/, '').split(/\r\n?|\n/));
  const document: Document = { file, lines, blocks: [], problems: [] };
  try {
    limitText(text, lines);
    document.blocks = readBlocks(lines.map((line) => stripVTControlCharacters(line).replaceAll('\u00A0', ' ')));
    return planOf(document, readFormat(document) ?? refuse(document));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    report(document, 'error', error.line, error.message);
    return { format: undefined, title: titleOf(document), context: '', tasks: [], problems: document.problems };
  }
}

function refuse({ blocks }: Document): never {
  const files = fieldOf(blocks, FILES);
  if (!files) throw new Refusal(1, EXPECTED);
  throw new Refusal(files.line, "This names no file. List the paths that the change writes, from the project's root.");
}

function planOf(document: Document, reading: Reading): Plan {
  const { format, context, drafts } = reading;
  const implied = sharedStateWaits(drafts, resolverFor(document, drafts));
  makeIdsUnique(document, drafts);
  const needsOf = dependenciesOf(document, reading, implied);
  checkTasks(document, reading);
  const shared = textOf(
    fieldOf(
      document.blocks.filter(({ line }) => format === 'single' || line < (drafts[0]?.line ?? 0)),
      STACK,
    ),
  );
  const tasks = drafts.map((draft) => ({
    id: draft.id,
    title: draft.title,
    text: draft.text,
    files: withLockFiles(filesInProject(document, draft, format)),
    depends_on: needsOf(draft).map(({ id }) => id),
    done: draft.done,
    stack: stackOf(format === 'single' ? '' : textOf(fieldOf(draft.blocks, STACK)), shared, draft.files),
    verify: draft.verify,
    line: draft.line,
  }));
  const distinct = new Map(document.problems.map((problem) => [`${problem.line} ${problem.message}`, problem]));
  return {
    format,
    title: titleOf(document),
    context,
    tasks,
    problems: [...distinct.values()].sort((a, b) => a.line - b.line),
  };
}

function readFormat(document: Document) {
  const isTaskList =
    document.blocks.some(({ kind, depth, label }) => kind === 'heading' && depth === 1 && label === 'tasks') ||
    /(?:^|[/\\])tasks\.md$/i.test(document.file);
  return isTaskList
    ? (readSpecKit(document, true) ?? readHeadedPlan(document) ?? readSpecKit(document, false) ?? readSingle(document))
    : (readHeadedPlan(document) ?? readSpecKit(document, true) ?? readSingle(document));
}

function readSingle(document: Document): Reading | undefined {
  const { blocks, lines } = document;
  const files = listedFiles(blocks);
  if (files.every(isOutside)) return undefined;
  const goal = plain(textOf(fieldOf(blocks, /^(?:goal|objective)$/)).split('\n')[0] ?? '');
  const draft = {
    id: '1',
    title: titleOf(document) || goal || 'The change',
    text: excerpt(document, 1, lines.length),
    files,
    done: false,
    verify: verifyCommand(blocks),
    line: blocks[0]?.line ?? 1,
    blocks,
  };
  return { format: 'single', context: '', drafts: [draft], waits: [], inOrder: [] };
}

function titleOf({ blocks }: Document) {
  const headings = blocks.filter(({ kind }) => kind === 'heading');
  const heading = headings.find(({ label }) => label === 'plan') ?? headings.find(({ depth }) => depth === 1);
  return plain(heading?.text ?? '').replace(/^(?:plan|tasks): +| implementation plan$/gi, '');
}

function makeIdsUnique(document: Document, drafts: Draft[]) {
  const counts = new Map<string, number>();
  for (const draft of drafts) {
    const { id, done, line } = draft;
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    if (count === 1) continue;
    draft.id = `${id}-${count}`;
    if (!done)
      report(document, 'warning', line, `An earlier task has the id ${id}, so this one is called ${draft.id}.`);
  }
}

/** A path outside the project may be another spelling of one inside it, so the task's files are then unknown. */
function filesInProject(document: Document, { id, files, line, done }: Draft, format: PlanFormat) {
  const outside = files.find(isOutside);
  if (!outside) return files;
  const effect = format === 'single' ? 'is left out of its files' : 'makes the task run alone';
  if (!done)
    report(
      document,
      'warning',
      line,
      `Task ${id} names ${outside}, which ${effect}. Write paths from the project's root.`,
    );
  return format === 'single' ? files.filter((path) => !isOutside(path)) : [];
}
