import { copyFile, mkdir, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { shortDigestOf } from '../src/store/digest.ts';
import { ifMissing, once } from '../src/store/files.ts';
import { isFile } from '../src/store/read-text.ts';
import { REGENERATED } from '../src/workspace/inspect.ts';

/** Changes whenever the file, or any file in the folder, is written. Nothing, for what is absent or empty. */
async function stamp(path: string): Promise<string | null> {
  const stats = await stat(path, { bigint: true }).catch(ifMissing);
  if (stats?.isDirectory()) {
    const entries = (await readdir(path, { withFileTypes: true })).filter(
      (entry) => !entry.isSymbolicLink() && ![...REGENERATED, '.git'].includes(entry.name),
    );
    const stamps = (await Promise.all(entries.map(({ name }) => stamp(join(path, name))))).filter(Boolean);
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
