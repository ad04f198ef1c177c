import { randomUUID } from 'node:crypto';
import { copyFile, link, mkdir, mkdtemp, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ifMissing, readJson } from '../store/files.ts';
import { type Git, GitError, gitIn } from './git.ts';

/** What `git add --ignore-errors` may pass over: git could not commit these either. */
const HARMLESS = /^(?:warning|hint): |does not have a commit checked out|Permission denied$|unable to index file/;

export interface Coverage {
  /** The folder to look at, from the top. Empty for the whole repository. */
  within: string;
  /** Files and folders to leave out, from the top. */
  uncaptured: string[];
  /** Those of them that must stay out even if someone has staged them. */
  copied: string[];
}

export const privateIndex = (privateDir: string) => join(privateDir, 'index');

/** The git tree of the files as they are now. It works on an index of its own, and only reads the workspace's. */
export async function captureTree(
  git: Git,
  privateDir: string,
  { within, uncaptured, copied }: Coverage,
): Promise<string> {
  const kept = privateIndex(privateDir);
  const ignoredFile = join(privateDir, 'tracked-but-ignored');
  const treeFile = join(privateDir, 'tree-of-index');
  // Each call works on its own name for the index, so that steps which end together need no lock.
  const draft = `${kept}.${randomUUID()}`;
  const env = { GIT_INDEX_FILE: draft };
  const pathspecs = [`:(literal)${within || '.'}`, ...uncaptured.flatMap(exclusions)];
  const ignored = () => git(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'], env);

  async function stamp() {
    const { ino, size, mtimeNs } = await stat(draft, { bigint: true });
    return `${ino} ${size} ${mtimeNs}`;
  }

  /** git leaves an index alone that it has nothing to add to, and its tree is then known. */
  async function writeTree() {
    const [last, now] = await Promise.all([readJson<[string, string]>(treeFile).catch(() => undefined), stamp()]);
    if (last?.[0] === now) return last[1];
    const tree = await git(['write-tree'], env);
    await writeFile(treeFile, JSON.stringify([await stamp(), tree]));
    return tree;
  }

  async function add() {
    await git(['add', '--all', '--ignore-errors', '--', ...pathspecs], env).catch((error: unknown) => {
      if (!(error instanceof GitError && error.said && error.said.split('\n').every((line) => HARMLESS.test(line))))
        throw error;
    });
  }

  async function afresh() {
    await mkdir(privateDir, { recursive: true });
    await rm(draft, { force: true });
    await seed(git, draft);
    // The compact format is quicker to write, and a split index would leave files in the user's repository.
    await git(['update-index', '--index-version=4', '--no-split-index'], env);
    if (copied.length > 0)
      await git(['--literal-pathspecs', 'rm', '-rfq', '--cached', '--ignore-unmatch', '--', ...copied], env);
    await writeFile(ignoredFile, await ignored());
    await add();
    return writeTree();
  }

  /** An index never drops a file by itself, so one that has come to be ignored would be in every later tree. */
  async function onward() {
    await link(kept, draft);
    const before = await readFile(ignoredFile, 'utf8');
    const [tree, now] = await Promise.all([add().then(writeTree), ignored().catch(() => undefined)]);
    return now === before ? tree : undefined;
  }

  try {
    // Starting afresh also gets past a file that vanished while git was reading it.
    const tree = (await onward().catch(() => undefined)) ?? (await afresh());
    await rename(draft, kept).catch(ifMissing);
    return tree;
  } finally {
    await rm(draft, { force: true });
  }
}

/** A tree for a caller that keeps no index. */
export async function captureOnce(git: Git, coverage: Coverage): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'gatewalk-'));
  return captureTree(git, dir, coverage).finally(() => rm(dir, { recursive: true, force: true }));
}

/** The git that the work is given keeps the objects that it makes out of the repository. */
export async function withoutTrace<T>(git: Git, work: (git: Git) => Promise<T>): Promise<T> {
  const objects = resolve(git.cwd, await git(['rev-parse', '--git-path', 'objects']));
  const dir = await mkdtemp(join(tmpdir(), 'gatewalk-'));
  const env = { GIT_OBJECT_DIRECTORY: dir, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  return work(gitIn(git.cwd, { ...git.env, ...env })).finally(() => rm(dir, { recursive: true, force: true }));
}

/** As globs from the first letter on, because git complains when a literal pathspec names an ignored file. */
function exclusions(path: string) {
  const glob = `:(exclude,glob)${path.replace(/^.|[\\*?[\]]/gsu, '\\$&')}`;
  return [glob, `${glob}/**`];
}

/** From an empty index, files that are tracked but ignored would vanish. */
async function seed(git: Git, draft: string) {
  const index = resolve(git.cwd, await git(['rev-parse', '--git-path', 'index']));
  const stats = await stat(index).catch(ifMissing);
  if (!stats) return;
  await copyFile(index, draft);
  // Git goes by the index's own time to tell which entries it may trust.
  await utimes(draft, stats.atime, stats.mtime);
}
