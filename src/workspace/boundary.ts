import { headOf, type Head } from './git.ts';
import type { Workspace } from './workspace.ts';

/** Git writes this into the reflog for whatever a step does, which tells that from the user's own commits. */
export const reflogMark = (run: string) => `gatewalk ${run}`;

/** Puts HEAD, its branch and the index back, and leaves the files as they are. The commits are kept under a ref. */
export async function rewindHead({ git, keep }: Workspace, to: Head) {
  const now = await headOf(git).catch(() => undefined);
  if (now && now.commit !== to.commit) await keep(now.commit);
  await git(['update-ref', '--no-deref', to.ref, to.commit]);
  if (to.ref !== 'HEAD' && now?.ref !== to.ref) await git(['symbolic-ref', 'HEAD', to.ref]);
  await git(['reset', '--quiet']);
}

/** Puts HEAD back if a step moved it, and gives the ref that it was left on. In place, the user's own moves stand. */
export async function undoCommits(workspace: Workspace, start: Head): Promise<string | undefined> {
  const { git, repository, run } = workspace;
  const now = await headOf(git).catch(() => undefined);
  if (now?.commit === start.commit && now.ref === start.ref) return undefined;
  if (repository.root === repository.checkout) {
    const reflog = await git.list(['log', '-z', '--walk-reflogs', '--max-count=1000', '--format=%H %gs', 'HEAD']);
    const lastOthers = reflog.find((entry) => !entry.slice(entry.indexOf(' ') + 1).startsWith(reflogMark(run)));
    if (!lastOthers?.startsWith(start.commit) || lastOthers === reflog[0]) return undefined;
  }
  await rewindHead(workspace, start);
  return now?.ref ?? 'an unborn branch';
}
