// The texts that the panes show.
import { readArtifact } from '../runs/artifacts.ts';
import { changeAtGate, changesOf } from '../runs/diff.ts';
import { itemOf } from '../runs/item-titles.ts';
import type { Session } from '../runs/session.ts';
import type { StepOutput } from '../runs/step-output.ts';
import type { GateView, RunView } from '../runs/view.ts';
import { docOf, type Doc, type DocLine } from './pager.ts';
import type { Style } from './text.ts';

const MAX_DIFF_BYTES = 4 * 2 ** 20;
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
const BLANK = { text: '' };

export const note = (text: string): Doc => docOf(text, () => ({ style: 'dim' }));
const heading = (text: string): DocLine => ({ text, style: 'bold', isHeading: true });
const prose = (text: string) => docOf(text.trimEnd(), (line) => (/^#{1,6} /.test(line) ? heading(line) : {}));
const section = (title: string, body: Doc) => [BLANK, { ...heading(title), style: 'cyan' as const }, ...body];

export function gateDoc({ prompt, findings, changes }: GateView, isPromptCut: boolean): Doc {
  const doc = [
    ...(isPromptCut ? section('The question', prose(prompt)) : []),
    ...(findings ? section(`From ${findings.stage}`, prose(findings.text)) : []),
    ...(changes ? section('Changed so far', docOf(changes)) : []),
  ];
  return doc.length > 0 ? doc.slice(1) : note('No findings, and no changes.');
}

export function outcomeDoc({ id, status, reason, reports, waivers }: RunView): Doc {
  const why = [reason?.message, reason?.details].filter(Boolean).join('\n');
  return [
    heading(`The run ${status === 'paused' ? 'is' : status === 'cancelled' ? 'was' : 'has'} ${status}.`),
    ...(reason ? section(reason.step ?? 'Why', prose(why)) : []),
    ...(waivers.length > 0 ? section('Waived', docOf(waivers.join('\n'))) : []),
    ...reports.flatMap(({ stage, text }) => section(stage, prose(text))),
    ...(status === 'passed' ? [] : [BLANK, ...note(`Go on with: gatewalk resume ${id}`)]),
  ];
}

export const outputDoc = (id: string, step: string, { lines, isCut }: StepOutput): Doc => [
  ...(isCut ? note(`… what came before: gatewalk logs ${id} --stage '${step}'`) : []),
  ...docOf(lines.join('\n')),
];

export async function artifactDoc(session: Session, id: string, path: string): Promise<Doc> {
  const { text, isCut, files } = await readArtifact(session, id, path);
  if (files?.length === 0) return note(`The folder has no files: ${path}`);
  if (text.includes('\0')) return note(`It is not text: ${path}`);
  return [...prose(text), ...(isCut ? note(`… the rest is in ${path}`) : [])];
}

export async function diffDoc(session: Session, id: string, gate?: GateView): Promise<Doc> {
  // An item may work in a worktree of its own. Elsewhere the files as they are now include a person's edits at the gate.
  const [change] = await (gate && itemOf(gate.id) ? changeAtGate(session, id, gate.id) : changesOf(session, id));
  const chunks: Buffer[] = [];
  let room = MAX_DIFF_BYTES;
  for await (const chunk of change?.show('patch') ?? []) {
    chunks.push(chunk);
    if ((room -= chunk.length) < 0) break;
  }
  if (chunks.length === 0) return note('Nothing has changed.');
  const doc = patchDoc(Buffer.concat(chunks).toString()).slice(1);
  return room < 0 ? [...doc, BLANK, ...note(`… the diff goes on. See all of it: gatewalk diff ${id}`)] : doc;
}

/** Turns git's patch into what a person reads: a file's name in place of its headers, and no binary data. */
export function patchDoc(patch: string): Doc {
  let part: 'header' | 'hunks' | 'binary' = 'header';
  return patch
    .replace(/\n$/, '')
    .split('\n')
    .flatMap((line): Doc => {
      if (line.startsWith('diff --git ')) {
        part = 'header';
        const names = line.slice('diff --git '.length);
        return [BLANK, heading(/^a\/(.*) b\/\1$/s.exec(names)?.[1] ?? names)];
      }
      if (part === 'header' && line.startsWith('@@')) part = 'hunks';
      if (part === 'hunks') return docOf(line, () => ({ style: DIFF_STYLES[line.charAt(0)] }));
      if (part === 'binary' || /^(index|---|\+\+\+) /.test(line)) return [];
      if (line === 'GIT binary patch') part = 'binary';
      return note(part === 'binary' ? 'binary' : line);
    });
}

export const HELP: Doc = prose(`# At a gate
1 to 9, or ← → Enter    choose, and then give feedback if you like
Enter                   send it; Ctrl-J starts a new line, and Esc goes back
e                       edit the artifact in $VISUAL or $EDITOR
n                       the next open gate
# Looking
Tab, Shift-Tab          the next pane, and the one before
↑ ↓, or k j             choose a stage, or scroll
PgUp PgDn, Home End     by a page, and to an end; also b Space, g G
[ ]                     the file or heading before, and the next
Enter                   on a stage: its output, or its gate
f                       follow the working stage again
# The run
s                       steer: guidance for each agent that starts from now on
p                       pause once the working steps finish, or call that off
x                       cancel, after a y
d, or q                 leave, while the run goes on`);
