import { existsSync } from 'node:fs';
import { lstat, opendir } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { matcherFor } from '../guards/globs.ts';
import { GatewalkError } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import { gitIn, GitError, headOf, withoutRepository, type Git, type Head } from './git.ts';

/** Folders that a tool fills, and can fill again. */
export const REGENERATED = [
  'node_modules',
  '.venv',
  'venv',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.tox',
  '.gradle',
  '.next',
  'target',
];

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export interface Checkout {
  git: Git;
  /** The folder that was asked about, from the top. */
  prefix: string;
}

/** The checkout that a folder belongs to. A folder that its checkout ignores belongs to none. */
export async function findCheckout(dir: string, env: Environment): Promise<Checkout | undefined> {
  const here = gitIn(dir, withoutRepository(env));
  const found = await here(['rev-parse', '--show-toplevel', '--show-prefix']).catch((error: unknown) => {
    // Any other complaint, such as of ownership, is about a repository that the user means to use.
    if (error instanceof GitError && error.said && !/not a git repository/.test(error.said)) throw error;
  });
  const [top, prefix = ''] = found?.split('\n') ?? [];
  if (!top || (prefix && (await here.maybe(['check-ignore', '--quiet', '.'])) !== undefined)) return undefined;
  return { git: gitIn(top, here.env), prefix: prefix.replace(/\/$/, '') };
}

/** HEAD, provided that there is one and that git is not half-way through something. */
export async function settledHead(git: Git): Promise<Head> {
  const gitDir = resolve(git.cwd, await git(['rev-parse', '--git-dir']));
  const operation = Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDir, name)))?.[1];
  if (operation)
    throw new GatewalkError(`A ${operation} is in progress in ${git.cwd}. Finish it, or run: git ${operation} --abort`);
  return headOf(git).catch((cause: unknown) => {
    throw new GatewalkError(`The repository in ${git.cwd} has no commit yet. Make a first one.`, { cause });
  });
}

/** Uncommitted paths, from the top, that are not among those given. */
export async function uncommitted(git: Git, except: string[] = []): Promise<string[]> {
  const entries = await git.list(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);
  return entries
    .map((entry) => entry.slice(3))
    .filter((path) => !except.some((each) => path === each || path.startsWith(`${each}/`)));
}

/** Submodules with changes inside, which no snapshot or commit of the outer repository holds. */
export async function dirtySubmodules(git: Git): Promise<string[]> {
  if (!existsSync(join(git.cwd, '.gitmodules'))) return [];
  const entries = await git.list(['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none']);
  return entries.flatMap((entry) => /^1 .. S.(?:M.|.U) (?:\S+ ){5}(.+)/s.exec(entry)?.[1] ?? []);
}

/** The submodules and nested repositories that one tree adds to another, or moves to another commit. */
export async function movedRepositories(git: Git, from: string, to: string) {
  const fields = await git.list(['diff-tree', '-r', '-z', '--raw', '--no-renames', from, to]);
  return fields.filter((_, index) => index % 2 === 1 && fields[index - 1]?.split(' ')[1] === '160000');
}

/** The untracked files and folders, ignored or not, that the globs name. The globs start at the project's folder. */
export async function untrackedFiles({ git, prefix }: Checkout, globs: string[]): Promise<string[]> {
  const pathspecs = globs.map((glob) => `:(glob)${glob.replace(/^\.?\/|\/$/g, '')}`);
  const files = await gitIn(join(git.cwd, prefix), git.env).list([
    'ls-files',
    '-z',
    '--others',
    '--directory',
    '--no-empty-directory',
    '--full-name',
    '--',
    ...pathspecs,
  ]);
  // A folder that merely holds a match is listed too, where git tracks nothing in it.
  const isNamed = matcherFor(globs.map((glob) => posix.join(prefix, glob)));
  return files.map((path) => path.replace(/\/$/, '')).filter(isNamed);
}

/** Folders of installed packages that git neither tracks nor ignores. They are nobody's work. */
export async function installed({ git }: Checkout): Promise<string[]> {
  const paths = await git.list([
    'ls-files',
    '-z',
    '--others',
    '--exclude-standard',
    '--directory',
    '--no-empty-directory',
  ]);
  return paths.flatMap((path) => /^(?:.*\/)?(?:node_modules|\.venv)(?=\/$)/.exec(path) ?? []);
}

/** Looks no further than it takes to find out. */
export async function isSmallerThan(
  dir: string,
  limit: { files: number; bytes: number },
  except: string[],
): Promise<boolean> {
  const left = { ...limit };
  for (const folders = [dir]; folders.length > 0;) {
    for await (const entry of (await opendir(folders.pop() ?? dir).catch(() => undefined)) ?? []) {
      const path = join(entry.parentPath, entry.name);
      if ([...REGENERATED, '.git'].includes(entry.name) || except.includes(path)) continue;
      if (entry.isDirectory()) folders.push(path);
      else left.bytes -= (await lstat(path).catch(() => undefined))?.size ?? 0;
      if (--left.files < 0 || left.bytes < 0) return false;
    }
  }
  return true;
}
