import { plain, type Block } from './blocks.ts';
import { excerpt, fieldsOf, report, type Document } from './document.ts';
import type { Draft, Reading } from './draft.ts';
import { filesInSentence } from './file-entries.ts';
import { limitTasks } from './limits.ts';
import { phaseWaits, storyOf, type Phase } from './spec-kit-order.ts';

const ID = /^[*[`~]{0,4}(T-?(?:\d+(?:\.\d+)?[a-z]?|X{3}))(?![\p{L}\d])[*\]`]{0,3}[:.]?\s*/u;
const TAGS = /^(?:\**\[[\w ,/?-]{1,20}\]\**\s*)+/;
const CLOSING =
  /^(?:dependencies(?:$| (?:&|and) execution)|parallel (?:example|execution|opportun)|implementation strategy|notes$|format$|validation checklist|(?:acceptance|success) criteria|task completeness)/;
const SIBLINGS = ['plan.md', 'spec.md', 'research.md', 'data-model.md', 'quickstart.md', 'contracts/'];
const ONLY_LOOKS = /^(?:run|verify|validate|review|check|confirm|read|inspect|audit|ensure)\b/i;

const isBox = ({ checked }: Block) => checked !== undefined;
const isPhase = ({ kind, text }: Block) => kind === 'heading' && /^\W*(?:phase|user story)\b/i.test(text);

/** Reads spec-kit's tasks.md. With `needIds` off, it also takes a file whose tasks have no ids, or no checkboxes. */
export function readSpecKit(document: Document, needIds: boolean): Reading | undefined {
  const { blocks } = document;
  if (needIds && !blocks.some((block) => isBox(block) && ID.test(block.text))) return undefined;
  const phaseDepth = blocks.find(isPhase)?.depth ?? 2;
  const hasBoxes = blocks.some(isBox);
  const phases: Phase[] = [];
  const drafts: Draft[] = [];
  const ids = new Set<string>();
  let phase: Phase = { groups: [[]] };
  let [intro, subsection]: [Block[], Block[]] = [[], []];
  let [closedAt, taskEnd] = [Infinity, 0];
  phases.push(phase);

  for (const block of blocks) {
    const id =
      isBox(block) || (!hasBoxes && block.kind === 'item' && closedAt === Infinity)
        ? ID.exec(block.text)?.[1]
        : undefined;
    if (block.kind === 'heading') {
      if (block.depth <= closedAt)
        closedAt = CLOSING.test(block.label) && block.depth <= phaseDepth ? block.depth : Infinity;
      if (block.depth > phaseDepth && !isPhase(block)) {
        subsection = [block];
        phase.groups.push([]);
      } else {
        [intro, subsection] = [block.depth > 1 ? [block] : [], []];
        phases.push((phase = { story: storyOf(block.text), groups: [[]] }));
      }
    } else if (closedAt < Infinity && (!id || ids.has(id))) continue;
    else if (id || (!needIds && isBox(block) && block.line > taskEnd)) {
      const draft = draftOf(document, block, id ?? String(drafts.length + 1), [...intro, ...subsection]);
      drafts.push(draft);
      ids.add(draft.id);
      phase.groups.at(-1)?.push({ draft, parallel: block.text.includes('[P]') });
      taskEnd = Math.max(taskEnd, block.end);
    } else if (block.line <= taskEnd) addDetail(drafts.at(-1), block);
    else if (block.checked === false && drafts.length > 0 && intro.length > 0)
      report(
        document,
        'warning',
        block.line,
        'This checkbox has no task id, so it is not run. If it is a task, give it one, such as T099.',
      );
    else if (intro.length > 0 && !isBox(block) && block.depth <= 1 && phase.groups.at(-1)?.length === 0) {
      const notes = subsection.length > 0 ? subsection : intro;
      if (notes.length < 20) notes.push(block);
    }
  }
  if (drafts.length === 0) return undefined;
  limitTasks(drafts);
  return {
    format: 'spec-kit',
    context: contextOf(document),
    drafts,
    waits: phaseWaits(document, phases, drafts),
    inOrder: [],
  };
}

function draftOf(document: Document, item: Block, id: string, above: Block[]): Draft {
  const words = item.text.replace(ID, '').replace(TAGS, '');
  const own = (block: Block) => excerpt(document, block.line, block.end);
  return {
    id,
    title: plain(words),
    text: [...above, item].map(own).join('\n\n'),
    files: ONLY_LOOKS.test(plain(words)) ? [] : writtenBy(words),
    done: item.checked === true || item.text.startsWith('~~'),
    verify: '',
    line: item.line,
    blocks: [item],
  };
}

function addDetail(draft: Draft | undefined, block: Block) {
  if (!draft || block.kind === 'code') return;
  draft.blocks.push(block);
  if (!ONLY_LOOKS.test(draft.title)) draft.files.push(...writtenBy(block.text));
}

/** The feature's own documents are what a task is written from. */
const writtenBy = (words: string) => filesInSentence(words).filter((path) => !SIBLINGS.includes(path));

function contextOf(document: Document) {
  const path = document.file.replaceAll('\\', '/');
  const folder =
    /(?:^|\/)((?:\.specify\/)?specs\/(?:(?!specs\/).)*\/)[^/]*$/.exec(path)?.[1] ??
    path.slice(0, path.lastIndexOf('/') + 1);
  const binding = fieldsOf(document.blocks, /^(?:path conventions|(?:global )?constraints)$/).map(
    ({ line, end, body }) => excerpt(document, line, body.at(-1)?.end ?? end),
  );
  const documents = SIBLINGS.map((name) => `- ${folder}${name}`).join('\n');
  return [
    `The feature is described in these documents. Read those that exist and bear on the task.\n\n${documents}`,
    ...binding,
  ].join('\n\n');
}
