import { execFile } from 'node:child_process';
import { realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GatewalkError } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import { ifMissing, readJson } from '../store/files.ts';
import { compareVersions, findProgram } from '../store/programs.ts';
import { enginePaths } from './engine-files.ts';
import { installTemporal, TEMPORAL_VERSION } from './temporal-install.ts';

const OLDEST_SERVER = '1.28.0';

export interface TemporalBinary {
  path: string;
  /** The version of the server inside it. Some builds give no version of their own. */
  server: string;
  /** Tells that the file is unchanged, which is quicker than running it. */
  stamp: string;
}

const pinnedPath = (home: string) => join(home, 'bin', `temporal-${TEMPORAL_VERSION}`);
const isOlder = (a: string, b: string) => compareVersions(a, b) < 0;

async function inspect(given: string | null | undefined, known?: TemporalBinary): Promise<TemporalBinary | undefined> {
  const path = given && (await realpath(given).catch(ifMissing));
  if (!path) return undefined;
  const { size, mtimeMs } = await stat(path);
  const stamp = `${size}:${mtimeMs}`;
  if (known?.path === path && known.stamp === stamp) return known;
  const said = await promisify(execFile)(path, ['--version'], { timeout: 20_000 }).catch(() => undefined);
  const server = /\(server (\d+\.\d+\.\d+)/i.exec(said?.stdout ?? '')?.[1];
  return server && !isOlder(server, OLDEST_SERVER) ? { path, server, stamp } : undefined;
}

/** The binary that made the database, else the one on PATH, else the pinned one if it has been installed. */
export async function findTemporal(home: string, env: Environment): Promise<TemporalBinary | undefined> {
  const maker = await readJson<TemporalBinary>(enginePaths(home).maker);
  const usable: TemporalBinary[] = [];
  for (const path of [maker?.path, findProgram('temporal', env), pinnedPath(home)]) {
    const binary = await inspect(path, maker);
    if (binary && binary.server === (maker ?? binary).server) return binary;
    if (binary) usable.push(binary);
  }
  return usable.find(({ server }) => !isOlder(server, maker?.server ?? server));
}

export async function provideTemporal(home: string, env: Environment, notify: (message: string) => void) {
  const found = await findTemporal(home, env);
  if (found) return found;
  if (!(await inspect(pinnedPath(home)))) await installTemporal(pinnedPath(home), env, notify);
  const installed = await findTemporal(home, env);
  if (installed) return installed;
  const maker = await readJson<TemporalBinary>(enginePaths(home).maker);
  throw new GatewalkError(
    `The engine needs a "temporal" command with server ${maker?.server ?? OLDEST_SERVER} or later. Put one on PATH.`,
  );
}
