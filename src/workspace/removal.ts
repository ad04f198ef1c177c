import { existsSync } from 'node:fs';
import { cp, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Git } from './git.ts';
import { ignoredPaths, dropWorktree } from './git.ts';
import { dirtySubmodules, movedRepositories, REGENERATED } from './inspect.ts';
import type { Workspace, WorkspaceAddress } from './workspace.ts';

/** Where a removed worktree's ignored files go. */
export const keptDirOf = ({ privateDir }: WorkspaceAddress) => join(privateDir, 'kept');
export const worktreeExists = ({ repository }: WorkspaceAddress) => existsSync(join(repository.root, '.git'));

/** Take a snapshot first. It gives the number of ignored files and folders that it has kept. */
export async function removeWorktree(workspace: Workspace, from: Git): Promise<number> {
  const kept = await keepIgnoredFiles(workspace);
  await dropWorktree(from, workspace.repository.root);
  return kept;
}

/** A snapshot holds only a pointer to a submodule or a nested repository. Their own objects go with the worktree. */
export async function nestedWork({ git }: Workspace, fork: string, tree: string) {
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
async function keepIgnoredFiles(workspace: Workspace) {
  const { git, repository } = workspace;
  const keptDir = keptDirOf(workspace);
  const ignored = await ignoredPaths(git);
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
