import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Script } from '../program/site.ts';
import { ifMissing } from '../store/files.ts';
import { dropWorktree } from './git.ts';
import { keptDirOf } from './removal.ts';
import { historyOf, type Workspace } from './workspace.ts';
import { addWorktree, copyFiles, restoreWorktree } from './worktree.ts';

interface Revival {
  tree: string;
  setup?: string;
  runOrThrow(what: string, script: Script): Promise<void>;
}

/** Makes a worktree anew with the files of a snapshot, its ignored ones, and its set-up. */
export async function remakeWorktree(
  workspace: Workspace,
  start: Parameters<typeof addWorktree>[2],
  { tree, setup, runOrThrow }: Revival,
) {
  const { repository } = workspace;
  const restore = async () =>
    (await workspace.snapshot()) === tree || runOrThrow('Restoring the files', restoreWorktree(workspace, tree));
  try {
    await runOrThrow('git worktree', addWorktree(repository, repository.root, start));
    await copyFiles(repository, repository.root);
    await restore();
    await cp(keptDirOf(workspace), repository.root, { recursive: true, verbatimSymlinks: true }).catch(ifMissing);
    if (setup) await runOrThrow('The set-up command', { text: setup, cwd: join(repository.root, repository.prefix) });
    // What the set-up changes was in the snapshot already, or has since been undone.
    await restore();
    await workspace.snapshot();
  } catch (error) {
    // Half-made, it would be taken for the run's files.
    await dropWorktree(historyOf(repository, workspace.git.env), repository.root).catch(() => {});
    throw error;
  }
}
