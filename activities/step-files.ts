import { copyFile, mkdir, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../src/program/errors.ts';
import { isRecord } from '../src/program/own.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { ifMissing, once } from '../src/store/files.ts';
import { isFile, readText } from '../src/store/read-text.ts';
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

/** The declared outputs in the file that the step wrote, or what is wrong with it. */
export async function readOutputs(
  path: string,
  keys: string[],
  files: WatchedFiles,
): Promise<{ outputs: Record<string, unknown>; problem?: string }> {
  const refuse = (why: string) => ({ outputs: {}, problem: `The outputs file ${path} ${why}.` });
  if (keys.length === 0) return { outputs: {} };
  if (!(await files.isWritten(path))) return refuse('was not written by this step');
  let value: unknown;
  try {
    value = JSON.parse(readText(path));
  } catch (error) {
    return refuse(error instanceof SyntaxError ? `is not valid JSON (${error.message})` : messageOf(error));
  }
  if (!isRecord(value)) return refuse('does not hold a JSON object');
  const missing = keys.filter((key) => !Object.hasOwn(value, key));
  if (missing.length > 0) return refuse(`has no ${missing.map((key) => `"${key}"`).join(', ')}`);
  return { outputs: Object.fromEntries(keys.map((key) => [key, value[key]])) };
}
