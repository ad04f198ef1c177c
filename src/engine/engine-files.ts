import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { ProcessId } from '../shim/process-table.ts';
import { identify, isAlive } from '../shim/processes.ts';
import { latestClaim, readJson, takeOver } from '../store/files.ts';
import type { Build } from './build.ts';
import type { WebDoor } from './web-port.ts';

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
  build: Build;
  supervisor: ProcessId;
  server?: ProcessId;
  worker?: ProcessId;
  port?: number;
  uiPort?: number;
  web?: WebDoor;
  /** Why it gave up. */
  error?: string;
}

export const readEngineState = (home: string) => readJson<EngineState>(enginePaths(home).state);
export const writeEngineState = (home: string, state: EngineState) =>
  writeFileAtomic(enginePaths(home).state, JSON.stringify(state), { fsync: true, mode: 0o600 });

/** The living supervisor. */
export async function engineOwner(home: string) {
  const { claim } = await latestClaim<ProcessId>(enginePaths(home).owners);
  return claim && isAlive(claim) ? claim : undefined;
}

/** Makes this process the home's supervisor, unless one is alive or another gets there first. */
export async function claimEngine(home: string): Promise<ProcessId | undefined> {
  const self = identify(process.pid);
  return self && (await takeOver(enginePaths(home).owners, self, isAlive)) ? self : undefined;
}
