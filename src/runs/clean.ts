import { messageOf } from '../program/errors.ts';
import { isLive, type RunStatus } from '../program/summary.ts';
import { headOf, isAncestor, listPaths, tipOf } from '../workspace/git.ts';
import { lanesOf } from '../workspace/lanes.ts';
import { keptDirOf, nestedWork, removeWorktree, worktreeExists } from '../workspace/removal.ts';
import { openWorkspace } from '../workspace/workspace.ts';
import { removeScratches } from './land/merge.ts';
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
    if (run && isFinished && !dryRun) await removeScratches(run);
    if (!run?.exists() || (!isFinished && !only)) continue;
    const stays = (why: string) => ({ removed: false, message: `The worktree stays: ${why}` });
    const result = isFinished
      ? await cleanOne(run, status, dryRun).catch((error: unknown) => stays(messageOf(error)))
      : stays(`the run is ${status}.`);
    results.push({ id, ...result });
  }
  return results;
}

async function cleanOne(run: RunWorktree, status: RunStatus, dryRun: boolean | undefined) {
  const { workspace, history, repository, branch, store } = run;
  const [tree, head] = await Promise.all([workspace.snapshot(), headOf(workspace.git)]);
  const nested = await nestedWork(workspace, run.fork, tree);
  if (nested.length > 0)
    throw new Error(`it has the only copy of the work in ${listPaths(nested)}, a repository of its own.`);
  const lanes = (await lanesOf(workspace)).filter(worktreeExists).map((address) => openWorkspace(address, history.env));
  if (lanes.length > 0 && status !== 'passed')
    throw new Error(
      `${lanes.length} of its items have work that is not merged. Resume it, or see each with: gatewalk diff ${run.id} --stage NAME`,
    );
  if (dryRun) return { removed: false, message: `Would remove ${repository.root}` };

  for (const lane of lanes) await lane.snapshot().then(() => removeWorktree(lane, history));
  await workspace.keep(head.commit);
  await store.append({ type: 'cleaned', tree, commit: head.commit });
  const kept = await removeWorktree(workspace, history);

  const tip = await tipOf(history, branch);
  const hasLanded = (await store.recordReader()()).some((entry) => entry.type === 'landed' && entry.source === tip);
  const isSpent = tip === head.commit && (hasLanded || tip === run.fork || (await isAncestor(history, tip, 'HEAD')));
  const isGone = isSpent && (await history.maybe(['branch', '--delete', '--force', branch])) !== undefined;
  const notes = [
    isGone ? 'Removed its worktree and branch.' : `Removed its worktree, and kept ${branch}.`,
    kept > 0 && `Its ignored files are in ${keptDirOf(workspace)}`,
  ];
  return { removed: true, message: notes.filter(Boolean).join(' ') };
}
