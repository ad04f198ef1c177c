import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { ProcessId } from '../shim/process-table.ts';
import { identify, isAlive } from '../shim/processes.ts';
import { createOnce, highestNumberIn, readJson } from '../store/files.ts';

export const NAMESPACE = 'gatewalk';

export function enginePaths(home: string) {
  const dir = join(home, 'engine');
  return {
    dir,
    database: join(dir, 'temporal.db'),
    /** The binary that the database was last opened with. */
    maker: join(dir, 'binary.json'),
    state: join(dir, 'state.json'),
    owners: join(dir, 'owners'),
    /** Touched by each command that uses the engine. */
    used: join(dir, 'used'),
    log: join(dir, 'engine.log'),
  };
}

/** What the supervisor last said. If that process is gone and had not said `stopped`, it crashed. */
export interface EngineState {
  version: 1;
  phase: 'starting' | 'ready' | 'stopping' | 'stopped';
  supervisor: ProcessId;
  server?: ProcessId;
  worker?: ProcessId;
  port?: number;
  uiPort?: number;
  /** Why it gave up. */
  error?: string;
}

export const readEngineState = (home: string) => readJson<EngineState>(enginePaths(home).state);
export const writeEngineState = (home: string, state: EngineState) =>
  writeFileAtomic(enginePaths(home).state, JSON.stringify(state), { fsync: true });

async function latestOwner(home: string) {
  const generation = await highestNumberIn(enginePaths(home).owners);
  const owner = await readJson<ProcessId>(join(enginePaths(home).owners, String(generation)));
  return { generation, owner: owner && isAlive(owner) ? owner : undefined };
}

/** The living supervisor. */
export const engineOwner = async (home: string) => (await latestOwner(home)).owner;

/** Makes this process the home's supervisor, unless one is alive or another gets there first. */
export async function claimEngine(home: string): Promise<ProcessId | undefined> {
  const { generation, owner } = await latestOwner(home);
  const self = identify(process.pid);
  const won =
    !owner && (await createOnce(join(enginePaths(home).owners, String(generation + 1)), JSON.stringify(self)));
  return won ? self : undefined;
}
