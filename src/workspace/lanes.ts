import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Repository } from '../program/site.ts';
import { shortDigestOf } from '../store/digest.ts';
import { listFolder } from '../store/files.ts';
import { changedPaths } from './git.ts';
import type { Workspace, WorkspaceAddress } from './workspace.ts';

export const ENGINE_IDENTITY = {
  GIT_AUTHOR_NAME: 'Gatewalk',
  GIT_AUTHOR_EMAIL: '',
  GIT_COMMITTER_NAME: 'Gatewalk',
  GIT_COMMITTER_EMAIL: '',
};

const lanesDir = ({ privateDir }: WorkspaceAddress) => join(privateDir, 'items');

function addressIn(main: WorkspaceAddress, folder: string): WorkspaceAddress {
  const privateDir = join(lanesDir(main), folder);
  const { root, start } = main.repository;
  const repository: Repository = {
    ...main.repository,
    root: join(privateDir, 'files', basename(root)),
    start: start && { fork: start.fork },
  };
  return { run: main.run, repository, privateDir };
}

/** A lane is the worktree of one item of a for-each, on a detached HEAD. */
export const laneOf = (main: WorkspaceAddress, lane: string) => addressIn(main, shortDigestOf(lane));
export const lanesOf = async (main: WorkspaceAddress) =>
  (await listFolder(lanesDir(main))).map((folder) => addressIn(main, folder));

/** With the run's files as its HEAD, `git diff` in a lane shows that item's work alone. */
export const commitFor = ({ git }: Workspace, tree: string) =>
  git(
    ['commit-tree', '--no-gpg-sign', '-p', 'HEAD', '-m', "The run's files as the item found them", tree],
    ENGINE_IDENTITY,
  );

/** The run's tree with an item's changes added, or the files in which the two conflict. */
export async function mergeTrees({ git, privateDir }: Workspace, base: string, ours: string, theirs: string) {
  if (ours === base) return { tree: theirs };
  if (theirs === base) return { tree: ours };
  const index = join(privateDir, `merge-${randomUUID()}`);
  const [env, patch] = [{ GIT_INDEX_FILE: index }, `${index}.patch`];
  const changed = (from: string, to: string) => changedPaths(git, from, to);

  async function apply(leftOut: string[]) {
    const pathspecs = leftOut.map((path) => `:(exclude,literal)${path}`);
    await writeFile(patch, '');
    await Promise.all([
      git(['read-tree', ours], env),
      git(['diff-tree', '-r', '--binary', '--full-index', `--output=${patch}`, base, theirs, '--', ...pathspecs]),
    ]);
    return git(['apply', '--cached', '--3way', '--whitespace=nowarn', patch], env).then(
      () => git(['write-tree'], env),
      () => undefined,
    );
  }

  try {
    const whole = await apply([]);
    if (whole) return { tree: whole };
    // `git apply` refuses to add or delete a file twice, as it is asked to after a merge that was cut off.
    const [mine, other, differing] = await Promise.all([
      changed(base, ours),
      changed(base, theirs),
      changed(ours, theirs),
    ]);
    const [isMine, differs] = [new Set(mine), new Set(differing)];
    const made = other.filter((path) => !differs.has(path));
    const tree = made.length === other.length ? ours : made.length > 0 && (await apply(made));
    return tree ? { tree } : { conflicts: other.filter((path) => isMine.has(path) && differs.has(path)) };
  } finally {
    await Promise.all([index, patch].map((file) => rm(file, { force: true })));
  }
}
