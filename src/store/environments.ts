import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createOnce, ifMissing, listFolder, readJson } from './files.ts';

export type Environment = Record<string, string | undefined>;

/** Where steps get their environment. It is kept by the ticket that started the run's current epoch. */
export interface Environments {
  save(ticket: string, environment: Environment): Promise<void>;
  read(ticket: string): Promise<Environment | undefined>;
  remove(ticket: string): Promise<void>;
}

const folderIn = (home: string) => join(home, 'environments');

/** For the embedded engine: the environment of the shell that started or resumed the run. */
export function savedEnvironments(home: string): Environments {
  const fileOf = (ticket: string) => join(folderIn(home), ticket);
  return {
    async save(ticket, environment) {
      await createOnce(fileOf(ticket), JSON.stringify(environment));
    },
    read: (ticket) => readJson(fileOf(ticket)),
    remove: (ticket) => rm(fileOf(ticket), { force: true }),
  };
}

/** For a separate worker: its own environment, less what would let a step reach Temporal or the fleet's remote. */
export function workerEnvironments(environment: Environment): Environments {
  const safe = Object.fromEntries(
    Object.entries(environment).filter(([name]) => !/^(?:TEMPORAL_|GATEWALK_(?:REMOTE|TEMPORAL_PROFILE)$)/.test(name)),
  );
  return { save: async () => {}, read: async () => safe, remove: async () => {} };
}

/** Call only while no run is open. It removes what runs that were terminated from outside have left. */
export async function sweepEnvironments(home: string, olderThanMs: number) {
  for (const name of await listFolder(folderIn(home))) {
    const path = join(folderIn(home), name);
    const stats = await stat(path).catch(ifMissing);
    if (stats && Date.now() - stats.mtimeMs > olderThanMs) await rm(path, { force: true });
  }
}
