import type { Script } from '../program/site.ts';
import type { CommitStyle } from '../program/specs.ts';
import { rewindHead } from './boundary.ts';
import { headOf, listPaths, treeOf, type Git, type Head } from './git.ts';
import { dirtySubmodules, movedRepositories } from './inspect.ts';
import { describeSecrets, scanChanges } from './secret-scan.ts';
import type { Workspace } from './workspace.ts';

const MAX_SUBJECT = 72;
const MAX_BODY = 20_000;
const CONVENTIONAL = /^[a-z]+(?:\([^)]*\))?!?: /;

/** A short subject and a body, from text of any shape and length. */
export function splitMessage(text: string, { style }: Pick<CommitStyle, 'style'>): { subject: string; body: string } {
  const whole = text.replaceAll('\0', '').trim();
  const [first = '', ...rest] = whole.split(/\r?\n/);
  const line = styled(first.replace(/^#+ /, '').trim(), style);
  const fits = line.length <= MAX_SUBJECT;
  const body = (fits ? rest.join('\n') : whole).trim();
  return {
    subject: fits ? line : `${line.slice(0, MAX_SUBJECT - 1).replace(/\s+\S*$/, '')}…`,
    body: body.length > MAX_BODY ? `${body.slice(0, MAX_BODY)}…` : body,
  };
}

function styled(line: string, style: string) {
  if (style === 'plain') return line;
  if (style !== 'conventional') return style.replace('{subject}', () => line);
  if (CONVENTIONAL.test(line)) return line;
  const words = line.replace(/^fix(?:es)? /i, '');
  return `${words === line ? 'feat' : 'fix'}: ${words.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase())}`;
}

export function commitMessage(text: string, style: CommitStyle, run: string, waivers: string[]): string {
  const { subject, body } = splitMessage(text, style);
  const trailers = [...waivers.map((waiver) => `Waived: ${waiver}`), ...style.trailers, `Gatewalk-Run: ${run}`];
  return `${[subject, body, trailers.join('\n')].filter(Boolean).join('\n\n')}\n`;
}

/** Says why the tree may not be committed or pushed on top of `from`, if so. */
export async function objectionTo(git: Git, from: string, tree: string): Promise<string | undefined> {
  const [secrets, submodules, moved] = await Promise.all([
    scanChanges(git, from, tree),
    dirtySubmodules(git),
    movedRepositories(git, from, tree),
  ]);
  if (secrets.length > 0) return describeSecrets(secrets);
  const declared =
    moved.length > 0 ? await git.maybe(['config', '--file', '.gitmodules', '--get-regexp', '\\.path$']) : '';
  const nested = moved.filter((path) => !declared?.split('\n').some((line) => line.endsWith(` ${path}`)));
  if (nested.length > 0)
    return `${listPaths(nested)} is a repository of its own and no submodule, so a commit would hold none of its files.`;
  return submodules.length > 0
    ? `A commit here cannot hold the changes inside the submodule ${listPaths(submodules)}.`
    : undefined;
}

/** `git commit` itself, so that the user's identity, signing and hooks all apply. */
export const commitScript = ({ repository }: Workspace, tree: string, message: string): Script => ({
  text: 'git read-tree --reset "$TREE"\ngit commit --quiet --cleanup=whitespace --message "$MESSAGE"',
  cwd: repository.root,
  env: { TREE: tree, MESSAGE: message },
});

/** After `commitScript`: lets the commit stand only if it, and the files, are exactly the tree that was meant. */
export async function confirmCommit(workspace: Workspace, before: Head, tree: string) {
  const [head, files] = await Promise.all([headOf(workspace.git), workspace.snapshot()]);
  const committed = head.commit === before.commit ? tree : await treeOf(workspace.git, head.commit);
  const altered = await workspace.changes(tree, committed === tree ? files : committed);
  if (head.commit !== before.commit && altered.length === 0) return { commit: head.commit, altered, files };
  await rewindHead(workspace, before);
  return { altered, files };
}
