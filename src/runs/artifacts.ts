import { open, opendir, realpath, stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../program/errors.ts';
import type { GateText } from '../program/specs.ts';
import { ifMissing } from '../store/files.ts';
import type { Session } from './session.ts';

const MAX_LISTED = 2000;
const MAX_READ_BYTES = 2 ** 20;

export interface Artifact {
  /** From the artifact folder. A file outside it, which a gate points to, has its whole path. */
  path: string;
  bytes: number;
}

const isInside = (path: string, folder: string) => path === folder || path.startsWith(folder + sep);
const real = (path: string) => realpath(path).catch(() => undefined);

async function placesOf({ store }: Session, id: string) {
  const run = store.run(id);
  const [{ artifactDir, projectDir, site }, record] = await Promise.all([run.manifest(), run.recordReader()()]);
  const texts = new Set(record.flatMap((entry) => (entry.type === 'gate_opened' ? entry.text : [])));
  const gates = await Promise.all([...texts].map((text) => run.get<GateText>(text)));
  const shown = [...new Set(gates.flatMap(({ artifacts }) => artifacts))];
  return { artifactDir, shown, homes: [artifactDir, site.dir, projectDir, run.workspaceDir()] };
}

/** The files in a run's artifact folder, and those that its gates have pointed to. */
export async function listArtifacts(session: Session, id: string): Promise<Artifact[]> {
  const { artifactDir, shown } = await placesOf(session, id);
  const paths = new Set(shown);
  for await (const entry of (await opendir(artifactDir, { recursive: true }).catch(ifMissing)) ?? []) {
    if (entry.isFile() && !entry.name.startsWith('.')) paths.add(join(entry.parentPath, entry.name));
    if (paths.size >= MAX_LISTED) break;
  }
  const found = [...paths].sort().map(async (path) => {
    const stats = await stat(path).catch(() => undefined);
    const name = isInside(path, artifactDir) ? relative(artifactDir, path) : path;
    return stats?.isFile() ? { path: name, bytes: stats.size } : [];
  });
  return (await Promise.all(found)).flat();
}

/** The start of an artifact. Neither `..` nor a link leads out of the run's own folders. */
export async function readArtifact(session: Session, id: string, name: string) {
  const { artifactDir, shown, homes } = await placesOf(session, id);
  const path = resolve(artifactDir, name);
  const [target, ...folders] = await Promise.all([path, ...(shown.includes(path) ? homes : [artifactDir])].map(real));
  const stats = target && folders.some((folder) => folder && isInside(target, folder)) && (await stat(target));
  if (!target || !stats || !stats.isFile()) throw new UsageError(`Run ${id} has no artifact "${name}".`);
  const file = await open(target);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(stats.size, MAX_READ_BYTES)));
    return {
      path,
      bytes: stats.size,
      text: new TextDecoder().decode(buffer.subarray(0, bytesRead)),
      isCut: stats.size > bytesRead,
    };
  } finally {
    await file.close();
  }
}
