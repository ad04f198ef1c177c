import { existsSync } from 'node:fs';
import { cp, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../program/errors.ts';
import { isLive } from '../program/summary.ts';
import { headOf, isAncestor, listPaths } from '../workspace/git.ts';
import { dirtySubmodules, movedRepositories, REGENERATED } from '../workspace/inspect.ts';
import type { Session } from './session.ts';
import { listRuns, viewRun } from './view.ts';
import { worktreeOf, type RunWorktree } from './worktrees.ts';

export interface Cleaned {
  id: string;
  removed: boolean;
  /** Where its work now is, or why the worktree stays. */
  message: string;
}

/** Removes the worktree of one finished run, or of all. Nothing is lost: `diff`, `land` and `resume` still work. */
export async function cleanRuns(
  session: Session,
  only: string | undefined,
  { dryRun }: { dryRun?: boolean },
): Promise<Cleaned[]> {
  const views = only ? [await viewRun(session, only)] : await listRuns(session);
  const results: Cleaned[] = [];
  for (const { id, status } of views) {
    const run = await worktreeOf(session, id);
    const isFinished = !isLive(status) && status !== 'paused';
    if (!run?.exists() || (!isFinished && !only)) continue;
    const stays = (why: string) => ({ removed: false, message: `The worktree stays: ${why}` });
    const result = isFinished
      ? await cleanOne(run, dryRun).catch((error: unknown) => stays(messageOf(error)))
      : stays(`the run is ${status}.`);
    results.push({ id, ...result });
  }
  return results;
}

async function cleanOne(run: RunWorktree, dryRun: boolean | undefined) {
  const { workspace, history, repository, branch, store } = run;
  const [tree, head] = await Promise.all([workspace.snapshot(), headOf(workspace.git)]);
  const nested = await nestedWork(run, tree);
  if (nested.length > 0)
    throw new Error(`it has the only copy of the work in ${listPaths(nested)}, a repository of its own.`);
  if (dryRun) return { removed: false, message: `Would remove ${repository.root}` };

  const kept = await keepIgnoredFiles(run);
  await workspace.keep(head.commit);
  await store.append({ type: 'cleaned', tree, commit: head.commit });
  await history(['worktree', 'remove', '--force', '--force', repository.root]);

  const tip = await history.maybe(['rev-parse', '--verify', `refs/heads/${branch}`]);
  const hasLanded = (await store.recordReader()()).some((entry) => entry.type === 'landed' && entry.source === tip);
  const isSpent = tip === head.commit && (hasLanded || tip === run.fork || (await isAncestor(history, tip, 'HEAD')));
  const isGone = isSpent && (await history.maybe(['branch', '--delete', '--force', branch])) !== undefined;
  const notes = [
    isGone ? 'Removed its worktree and branch.' : `Removed its worktree, and kept ${branch}.`,
    kept > 0 && `Its ignored files are in ${run.keptDir}`,
  ];
  return { removed: true, message: notes.filter(Boolean).join(' ') };
}

/** A snapshot holds only a pointer to a submodule or a nested repository. Their own objects go with the worktree. */
async function nestedWork({ workspace: { git }, fork }: RunWorktree, tree: string) {
  const [moved, dirty, untracked] = await Promise.all([
    movedRepositories(git, fork, tree),
    dirtySubmodules(git),
    git.list(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  return [
    ...new Set([
      ...moved,
      ...dirty,
      ...untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1)),
    ]),
  ];
}

/** No snapshot holds these. All are kept but what a tool can make again, and the copies that are still only copies. */
async function keepIgnoredFiles({ workspace: { git }, repository, keptDir }: RunWorktree) {
  const ignored = await git.list(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  const isCopy = async (path: string) => {
    const [ours, theirs] = await Promise.all(
      [repository.root, repository.checkout].map((top) => readFile(join(top, path)).catch(() => undefined)),
    );
    return Boolean(ours && theirs?.equals(ours));
  };
  await rm(keptDir, { recursive: true, force: true });
  let count = 0;
  for (const path of new Set([...ignored, ...repository.copied].map((each) => each.replace(/\/$/, '')))) {
    if (!existsSync(join(repository.root, path)) || REGENERATED.includes(basename(path)) || (await isCopy(path)))
      continue;
    const filter = (source: string) => !REGENERATED.includes(basename(source));
    await cp(join(repository.root, path), join(keptDir, path), { recursive: true, verbatimSymlinks: true, filter });
    count++;
  }
  return count;
}
