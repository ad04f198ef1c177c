import { open, readdir, realpath, stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../program/errors.ts';
import type { GateText } from '../program/specs.ts';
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

/** Where a path really leads, if that is inside one of the folders. */
async function confined(path: string, folders: string[]) {
  const [target, ...homes] = await Promise.all([path, ...folders].map(real));
  return target && homes.some((home) => home && isInside(target, home)) ? target : undefined;
}

async function placesOf({ store }: Session, id: string) {
  const run = store.run(id);
  const [{ artifactDir, projectDir, site }, record] = await Promise.all([run.manifest(), run.recordReader()()]);
  const texts = new Set(record.flatMap((entry) => (entry.type === 'gate_opened' ? entry.text : [])));
  const gates = await Promise.all([...texts].map((text) => run.get<GateText>(text)));
  const shown = [...new Set(gates.flatMap(({ artifacts }) => artifacts))];
  return { artifactDir, shown, homes: [artifactDir, site.dir, projectDir, run.workspaceDir()] };
}

/** The first files in a folder, nearest first. Links are left out, and so is all that is hidden, such as `.git`. */
async function filesIn(folder: string) {
  const [files, folders]: [string[], string[]] = [[], [folder]];
  for (const each of folders) {
    for (const entry of await readdir(each, { withFileTypes: true }).catch(() => [])) {
      if (entry.name.startsWith('.')) continue;
      if (entry.isDirectory()) folders.push(join(each, entry.name));
      else if (entry.isFile() && files.push(join(each, entry.name)) === MAX_LISTED) return files.sort();
    }
  }
  return files.sort();
}

/** The files in a run's artifact folder, and those that its gates have pointed to. */
export async function listArtifacts(session: Session, id: string): Promise<Artifact[]> {
  const { artifactDir, shown, homes } = await placesOf(session, id);
  const inFolders = await Promise.all(
    [artifactDir, ...shown].map(async (path) => ((await confined(path, homes)) ? filesIn(path) : [])),
  );
  const paths = [...new Set([...shown, ...inFolders.flat()])].slice(0, MAX_LISTED);
  const found = paths.sort().map(async (path) => {
    const stats = await stat(path).catch(() => undefined);
    const name = isInside(path, artifactDir) ? relative(artifactDir, path) : path;
    return stats?.isFile() ? { path: name, bytes: stats.size } : [];
  });
  return (await Promise.all(found)).flat();
}

export interface ArtifactText extends Artifact {
  text: string;
  isCut: boolean;
  /** Set for a folder, whose text lists them. */
  files?: string[];
}

/** The start of an artifact, with its whole path. Neither `..` nor a link leads out of the run's own folders. */
export async function readArtifact(session: Session, id: string, name: string): Promise<ArtifactText> {
  const { artifactDir, shown, homes } = await placesOf(session, id);
  const path = resolve(artifactDir, name);
  const isShown = shown.some((each) => isInside(path, each) && !path.slice(each.length).includes(`${sep}.`));
  const target = await confined(path, isShown ? homes : [artifactDir]);
  const stats = target && (await stat(target));
  if (stats && stats.isDirectory()) {
    const files = (await filesIn(path)).map((file) => relative(path, file));
    const text = files.join('\n');
    return { path, bytes: Buffer.byteLength(text), text, isCut: files.length === MAX_LISTED, files };
  }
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
