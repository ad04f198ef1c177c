import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, mkdir, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { shortDigestOf } from '../src/store/digest.ts';
import { ifMissing, once } from '../src/store/files.ts';
import { isFile } from '../src/store/read-text.ts';
import { REGENERATED } from '../src/workspace/inspect.ts';

/** The names in a folder, less links and what tools make. */
const contentsOf = async (folder: string) =>
  (await readdir(folder, { withFileTypes: true }))
    .filter((entry) => !entry.isSymbolicLink() && ![...REGENERATED, '.git'].includes(entry.name))
    .map(({ name }) => name);

/** Of what a file or a folder holds, and so the same on any machine. */
export async function hashOf(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(ifMissing);
  const hash = createHash('sha256');
  if (stats?.isFile()) await pipeline(createReadStream(path), hash);
  else if (!stats?.isDirectory()) return undefined;
  else for (const name of (await contentsOf(path)).sort()) hash.update(`${name}\0${await hashOf(join(path, name))}`);
  return hash.digest('hex');
}

/** Changes whenever the file, or any file in the folder, is written. Nothing, for what is absent or empty. */
async function stamp(path: string): Promise<string | null> {
  const stats = await stat(path, { bigint: true }).catch(ifMissing);
  if (stats?.isDirectory()) {
    const stamps = (await Promise.all((await contentsOf(path)).map((name) => stamp(join(path, name))))).filter(Boolean);
    return stamps.length > 0 ? shortDigestOf(stamps) : null;
  }
  return stats?.isFile() && stats.size > 0 ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : null;
}

export const hasContent = async (path: string) => (await stamp(path)) !== null;

/**
 * Notes how the files that a step must write stand before it starts, so that one left by an earlier run
 * or round is never taken for its work. What they held is kept in the step's folder.
 */
export async function watchFiles(stepDir: string, paths: string[]) {
  if (paths.length === 0) return { isWritten: async () => false };
  const before = await once(join(stepDir, 'files-before.json'), async () => {
    const stamps: Record<string, string | null> = {};
    await mkdir(stepDir, { recursive: true });
    for (const path of paths) {
      await mkdir(dirname(path), { recursive: true });
      stamps[path] = await stamp(path);
      if (isFile(path)) await copyFile(path, join(stepDir, `before-${basename(path)}`));
    }
    return stamps;
  });
  return { isWritten: async (path: string) => ![null, before[path]].includes(await stamp(path)) };
}

export type WatchedFiles = Awaited<ReturnType<typeof watchFiles>>;
