import { randomUUID } from 'node:crypto';
import { copyFile, link, mkdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { Environment } from '../store/environments.ts';
import { ifMissing } from '../store/files.ts';
import { git } from './git.ts';

export interface Folder {
  dir: string;
  /** Left out of the tree. */
  artifactDir: string;
  /** For the private index. */
  privateDir: string;
  env: Environment;
}

/** The git tree of the files as they are now, or nothing outside git. The user's own index is only read. */
export async function currentTree({ dir, artifactDir, privateDir, env }: Folder): Promise<string | undefined> {
  const kept = join(privateDir, 'index');
  // Each call works on its own name for the index, so that steps which end together need no lock.
  const draft = `${kept}.${randomUUID()}`;
  try {
    await mkdir(privateDir, { recursive: true });
    await link(kept, draft).catch(() => seedIndex(dir, draft, env));
    const inside = relative(dir, artifactDir);
    const leftOut = inside && !inside.startsWith('..') ? [`:(exclude,literal)${inside}`] : [];
    const withIndex = { ...env, GIT_INDEX_FILE: draft };
    await git(dir, ['add', '--all', '--', '.', ...leftOut], withIndex);
    const tree = await git(dir, ['write-tree'], withIndex);
    await rename(draft, kept);
    return tree;
  } catch {
    return undefined;
  } finally {
    await rm(draft, { force: true });
  }
}

/** From an empty index, files that are tracked but ignored would vanish. */
async function seedIndex(dir: string, draft: string, env: Environment) {
  const index = resolve(dir, await git(dir, ['rev-parse', '--git-path', 'index'], env));
  const stats = await stat(index).catch(ifMissing);
  if (!stats) return;
  await copyFile(index, draft);
  // Git goes by the index's own time to tell which entries it may trust.
  await utimes(draft, stats.atime, stats.mtime);
}
