import { writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Repository } from '../program/site.ts';
import type { Environment } from '../store/environments.ts';
import { readJson } from '../store/files.ts';
import { captureTree } from './capture.ts';
import { changedPaths, gitIn, withoutRepository } from './git.ts';

/** A step that starts this soon after a snapshot takes it as its starting tree. A change that it misses fails closed. */
const RECENT_MS = 1000;

/** All that is needed to open a run's workspace, in a form that can be handed to the shim. */
export interface WorkspaceAddress {
  run: string;
  repository: Repository;
  /** For the private index and the results of checks. */
  privateDir: string;
}

export const refsOf = (run: string) => `refs/gatewalk/${run}`;

/** The git that holds a run's snapshots. It still works once the run's worktree is gone. */
export function historyOf({ checkout, gitDir }: Repository, env: Environment) {
  return gitIn(checkout, { ...withoutRepository(env), ...(gitDir && { GIT_DIR: gitDir, GIT_WORK_TREE: checkout }) });
}

export function openWorkspace(address: WorkspaceAddress, env: Environment) {
  const { run, repository, privateDir } = address;
  const git = gitIn(repository.root, historyOf(repository, env).env);
  const latestFile = join(privateDir, 'latest.json');
  const latest = () => readJson<{ tree: string; at: number }>(latestFile).catch(() => undefined);

  /** Keeps an object from git's garbage collection. */
  const keep = (object: string) => git(['update-ref', `${refsOf(run)}/${object}`, object]);

  /** Refs that point at trees stay out of `git log --all`. */
  async function snapshot(): Promise<string> {
    const [tree, before] = await Promise.all([captureTree(git, privateDir, repository), latest()]);
    if (tree !== before?.tree) await keep(tree);
    // A reader that catches this half-written only takes a snapshot of its own.
    await writeFile(latestFile, JSON.stringify({ tree, at: Date.now() }));
    return tree;
  }

  return {
    ...address,
    git,
    keep,
    snapshot,
    async recentSnapshot() {
      const { tree, at = 0 } = (await latest()) ?? {};
      return tree && Math.abs(Date.now() - at) < RECENT_MS ? tree : snapshot();
    },
    /** Paths from the project's folder. */
    changes: async (from: string, to: string) =>
      (await changedPaths(git, from, to)).map((path) => posix.relative(`/${repository.prefix}`, `/${path}`)),
  };
}

export type Workspace = ReturnType<typeof openWorkspace>;
