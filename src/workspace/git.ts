import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { GatewalkError, messageOf } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';

const KILLED_TRIES = 3;

/** Thrown when git fails. */
export class GitError extends GatewalkError {
  constructor(
    args: string[],
    cause: unknown,
    readonly said = (cause as { stderr?: string }).stderr?.trim() ?? '',
  ) {
    super(`git ${args[0]} failed: ${said || messageOf(cause)}`, { cause });
  }
}

/** Inside a git hook these name the hook's repository, and would lead every command there. */
export function withoutRepository(env: Environment): Environment {
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, GIT_PREFIX: _prefix, ...rest } = env;
  return rest;
}

export interface Git {
  /** Gives the output, less its last newline. */
  (args: string[], env?: Environment): Promise<string>;
  /** For a command that answers "no" by failing. */
  maybe(args: string[]): Promise<string | undefined>;
  /** For output that `-z` separates. */
  list(args: string[], env?: Environment): Promise<string[]>;
  cwd: string;
  env: Environment;
}

export function gitIn(cwd: string, env: Environment): Git {
  async function git(args: string[], more?: Environment, tries = 1): Promise<string> {
    try {
      // Without optional locks, looking at a checkout never rewrites its index.
      const options = { cwd, env: { ...env, LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...more }, maxBuffer: 2 ** 28 };
      return (await promisify(execFile)('git', args, options)).stdout.replace(/\n$/, '');
    } catch (cause) {
      // Being killed, as for want of memory, is no answer from git, and must not pass for a "no".
      if ((cause as { signal?: string }).signal === 'SIGKILL' && tries < KILLED_TRIES)
        return git(args, more, tries + 1);
      throw new GitError(args, cause);
    }
  }
  return Object.assign(git, {
    cwd,
    env,
    maybe: (args: string[]) => git(args).catch(() => undefined),
    list: async (args: string[], more?: Environment) => (await git(args, more)).split('\0').filter(Boolean),
  });
}

export interface Head {
  commit: string;
  /** `refs/heads/…`, or `HEAD` when detached. */
  ref: string;
}

export async function headOf(git: Git): Promise<Head> {
  const [commit = '', ref = 'HEAD'] = (await git(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'])).split('\n');
  return { commit, ref };
}

export const branchOf = ({ ref }: Head) => (ref === 'HEAD' ? undefined : ref.replace('refs/heads/', ''));
export const treeOf = (git: Git, commit: string) => git(['rev-parse', `${commit}^{tree}`]);
export const tipOf = (git: Git, branch: string) =>
  git.maybe(['rev-parse', '--verify', '--quiet', `refs/heads/${branch}`]);

/** A folder that is ignored as a whole is one entry, with a slash at its end. */
export const ignoredPaths = (git: Git) =>
  git.list(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);

/** What git neither tracks nor ignores. Such a folder is one entry too. */
export const untrackedPaths = (git: Git) =>
  git.list(['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory']);

/** Also with changes, or locked by an `add` that was cut off. */
export const dropWorktree = (git: Git, dir: string) => git(['worktree', 'remove', '--force', '--force', dir]);

export const emptyTree = (git: Git) => git(['hash-object', '-t', 'tree', '/dev/null']);
export const isAncestor = async (git: Git, older: string, newer: string) =>
  (await git.maybe(['merge-base', '--is-ancestor', older, newer])) !== undefined;

/** Paths from the top of the repository. */
export const changedPaths = async (git: Git, from: string, to: string) =>
  from === to ? [] : git.list(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);

export function listPaths(paths: string[], most = 20) {
  return paths.slice(0, most).join(', ') + (paths.length > most ? ` and ${paths.length - most} more` : '');
}
