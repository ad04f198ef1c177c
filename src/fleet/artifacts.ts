import { readdir, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ifMissing, readJson } from '../store/files.ts';

/** Knows how each of a run's artifacts stood when it was last sent or received. */
export function artifactLedger(dir: string) {
  const file = join(dir, 'fleet', 'artifacts.json');
  const read = async () => (await readJson<Record<string, string>>(file)) ?? {};
  const stampsOf = async (paths: string[]) => {
    const stamps = paths.map(async (path) => {
      const stats = await stat(join(dir, path), { bigint: true }).catch(ifMissing);
      return stats ? [[path, `${stats.size}:${stats.mtimeNs}`] as const] : [];
    });
    return Object.fromEntries((await Promise.all(stamps)).flat());
  };
  return {
    stampsOf,
    /** The stamps of those that a step or a person has changed since. A link is not followed. */
    async changed() {
      const entries =
        (await readdir(join(dir, 'artifacts'), { recursive: true, withFileTypes: true }).catch(ifMissing)) ?? [];
      const paths = entries
        .filter((entry) => entry.isFile())
        .map((entry) => relative(dir, join(entry.parentPath, entry.name)));
      const [now, known] = await Promise.all([stampsOf(paths), read()]);
      return Object.fromEntries(Object.entries(now).filter(([path, stamp]) => known[path] !== stamp));
    },
    async settle(stamps: Record<string, string>) {
      if (Object.keys(stamps).length > 0)
        await writeFileAtomic(file, JSON.stringify({ ...(await read()), ...stamps }), { fsync: false });
    },
  };
}
