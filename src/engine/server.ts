import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import getPort from 'get-port';
import writeFileAtomic from 'write-file-atomic';
import { GatewalkError } from '../program/errors.ts';
import { SEARCH_ATTRIBUTES } from '../program/messages.ts';
import { readJson } from '../store/files.ts';
import { enginePaths, NAMESPACE } from './engine-files.ts';
import type { TemporalBinary } from './temporal-binary.ts';

export const HOST = '127.0.0.1';
export const USUAL_PORT = 7233;
const USUAL_UI_PORT = 8233;

/** The first four cut a step's overhead from about 100 ms to about 20. */
const SETTINGS = {
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.enableServerVersionCheck': false,
};

export interface Ports {
  port: number;
  uiPort: number;
}

/** The usual ports, or free ones. A port that the user asked for is never swapped. */
export async function choosePorts(asked: number | undefined, usual: boolean): Promise<Ports> {
  const port = await getPort({ host: HOST, port: asked ?? (usual ? USUAL_PORT : undefined) });
  if (asked !== undefined && port !== asked) {
    throw new GatewalkError(
      `Port ${asked} is busy. Free it, or unset GATEWALK_PORT to let the engine take a free one.`,
    );
  }
  return { port, uiPort: await getPort({ host: HOST, port: port === USUAL_PORT ? USUAL_UI_PORT : undefined }) };
}

/** Temporal does not promise that another version can open the file, so it is copied before one does. */
export async function adoptDatabase(home: string, binary: TemporalBinary) {
  const { database, maker } = enginePaths(home);
  const before = await readJson<TemporalBinary>(maker);
  if (before && before.server !== binary.server) {
    for (const suffix of ['', '-wal'].filter((each) => existsSync(database + each))) {
      await copyFile(database + suffix, `${database}.${before.server}${suffix}`);
    }
  }
  await writeFileAtomic(maker, JSON.stringify(binary));
}

export function spawnServer(home: string, binary: TemporalBinary, { port, uiPort }: Ports) {
  const flags = [
    ['--db-filename', enginePaths(home).database],
    ['--ip', HOST],
    ['--port', String(port)],
    ['--ui-port', String(uiPort)],
    ['--namespace', NAMESPACE],
    ['--log-level', 'error'],
    ['--sqlite-pragma', 'journal_mode=WAL'],
    ['--sqlite-pragma', 'synchronous=FULL'],
    ...Object.entries(SETTINGS).map(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
    ...Object.values(SEARCH_ATTRIBUTES).map((name) => ['--search-attribute', `${name}=Keyword`]),
  ];
  // Go would let its heap grow to twice what is live.
  const env = { ...process.env, GOGC: '50' };
  const child = spawn(binary.path, ['server', 'start-dev', ...flags.flat()], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let said = '';
  child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-1000))).pipe(process.stderr);
  // It prints its address once the namespace and the search attributes are in place.
  const up = new Promise<void>((resolve) =>
    child.stdout.on('data', (chunk: Buffer) => chunk.includes(`:${port}`) && resolve()),
  );
  return { child, up, lastWords: () => said.trim().split('\n').at(-1) };
}
