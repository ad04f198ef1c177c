import { fieldOf, report, textOf, type Document } from './document.ts';
import type { Draft, Reading } from './draft.ts';
import { FILES } from './files.ts';
import { PRECONDITIONS } from './references.ts';
import { checkSize } from './size.ts';
import { VERIFICATION } from './verify.ts';

const BRIEF = [
  { name: 'Affected files', label: FILES },
  { name: 'Preconditions', label: PRECONDITIONS },
  { name: 'Verification command', label: VERIFICATION },
];

const isBlank = (text: string) =>
  /^[`*\s]*(?:\[[^[\]]*\]|<[^<>]*>|tbd|todo|\.\.\.|…)?[`*\s.]*$/i.test(text.trim().slice(0, 1000));

/** Checks every open task, so that one reading shows all that is wrong. */
export function checkTasks(document: Document, { format, drafts }: Reading) {
  for (const task of drafts.filter(({ done }) => !done)) {
    const placeholder = placeholderIn(task);
    if (placeholder)
      report(
        document,
        'error',
        task.line,
        `Task ${task.id} still has the template's placeholder "${placeholder}". Fill it in, or remove the task.`,
      );
    else if (drafts.length > 1) {
      checkSize(document, task, format);
      if (format === 'sdd') checkBrief(document, task);
    }
  }
}

function placeholderIn({ id, title, files, blocks }: Draft) {
  if (id.startsWith('TXXX')) return id;
  if (title && isBlank(title)) return title;
  const listed = fieldOf(blocks, FILES)?.value ?? '';
  if (files.length === 0 && /^\[.* .*\]$/.test(listed)) return listed;
  return (
    files.find((path) => /(?:^|\/)path\/to\/|<[^<>]+>/.test(path)) ??
    /(?<=^|\s)\[(?:entity\d?|service|endpoint(?:\/feature)?|language|framework|user journey|component name)\](?=\s|$)/i.exec(
      title,
    )?.[0]
  );
}

function checkBrief(document: Document, { id, line, blocks, verify }: Draft) {
  const missing = BRIEF.filter(({ label }) => isBlank(textOf(fieldOf(blocks, label)))).map(({ name }) => name);
  const brief = fieldOf(blocks, /^context brief$/);
  if (missing.length > 0)
    report(
      document,
      'error',
      brief?.line ?? line,
      !brief && missing.length === BRIEF.length
        ? `Task ${id} has no Context Brief. Add one with ${missing.join(', ')}, as in "gatewalk plan --template".`
        : `The Context Brief of Task ${id} lacks ${missing.join(', ')}. Fill ${missing.length > 1 ? 'them' : 'it'} in.`,
    );

  const command = fieldOf(blocks, VERIFICATION);
  if (command && !verify && !isBlank(textOf(command)))
    report(
      document,
      'warning',
      command.line,
      `Task ${id} has no verification command that can be run. Give one in backticks that only checks, and exits 0 once the task is done.`,
    );

  const rollback = fieldOf(blocks, /^roll ?back(?: strategy| plan| action)?$/);
  const actions = (rollback?.body ?? []).flatMap(({ text, cells, columns }) =>
    cells ? (columns ? cells.slice(-1) : []) : [text],
  );
  if ([rollback?.value ?? '', ...actions].every(isBlank))
    report(
      document,
      'error',
      rollback?.line ?? line,
      `Task ${id} has no rollback strategy. Say under "Rollback Strategy" how to undo it.`,
    );
}
