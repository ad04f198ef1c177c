// The texts that the panes show.
import { namesIn } from '../program/state.ts';
import { readArtifact } from '../runs/artifacts.ts';
import { changesOf, type Change } from '../runs/diff.ts';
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
  const { text, isCut } = await readArtifact(session, id, path);
  if (text.includes('\0')) return note(`It is not text: ${path}`);
  return [...prose(text), ...(isCut ? note(`… the rest is in ${path}`) : [])];
}

/** An item may work in a worktree of its own, and then its changes are not yet among the run's. */
async function changesAt(session: Session, id: string, gate: GateView | undefined): Promise<Change[]> {
  const item = gate && itemOf(gate.id);
  const ofList = item ? await changesOf(session, id, namesIn(item.list).at(-1)).catch(() => []) : [];
  const own = ofList.filter(({ step }) => step?.startsWith(`${item?.id}/`));
  return own.length > 0 ? own : changesOf(session, id);
}

export async function diffDoc(session: Session, id: string, gate?: GateView): Promise<Doc> {
  const doc: Doc = [];
  let room = MAX_DIFF_BYTES;
  for (const change of await changesAt(session, id, gate)) {
    if (change.step) doc.push(...section(`Changed by ${change.step}`, []));
    const chunks: Buffer[] = [];
    for await (const chunk of change.show('patch')) {
      chunks.push(chunk);
      if ((room -= chunk.length) < 0) break;
    }
    for (const line of patchDoc(Buffer.concat(chunks).toString())) doc.push(line);
    if (room < 0) return [...doc.slice(1), BLANK, ...note(`… the diff goes on. See all of it: gatewalk diff ${id}`)];
  }
  return doc.length > 0 ? doc.slice(1) : note('Nothing has changed.');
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
