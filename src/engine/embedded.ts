import { spawn } from 'node:child_process';
import { mkdir, open, rename, stat, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import ms from 'ms';
import { GatewalkError, UsageError } from '../program/errors.ts';
import type { ProcessId } from '../shim/process-table.ts';
import { identify, isAlive, terminate } from '../shim/processes.ts';
import type { Environment } from '../store/environments.ts';
import { ifMissing } from '../store/files.ts';
import { builtFile } from '../store/package.ts';
import { BUILD, isNewer } from './build.ts';
import { engineOwner, enginePaths, readEngineState, writeEngineState, type EngineState } from './engine-files.ts';
import { USUAL_PORT } from './server.ts';
import type { SupervisorOptions } from './supervisor.ts';
import { provideTemporal } from './temporal-binary.ts';

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 10_000;
const MAX_LOG_BYTES = 10 * 2 ** 20;

/** The engine's state, if it is up. */
export async function runningEngine(home: string): Promise<EngineState | undefined> {
  const state = await readEngineState(home);
  const parts = [state?.supervisor, state?.server, state?.worker];
  return state?.phase === 'ready' && parts.every((part) => part && isAlive(part)) ? state : undefined;
}

export class EngineStoppedError extends Error {}

/** For `.catch`: turns an engine that a person has stopped into `undefined`. */
export function ifStopped(error: unknown): undefined {
  if (!(error instanceof EngineStoppedError)) throw error;
}

/**
 * Starts the engine unless it is up or on its way, and waits until it is ready. An older one is replaced.
 * With `unlessStopped`, it does so only after a crash, and throws `EngineStoppedError` if a person stopped it.
 */
export async function ensureEngine(
  home: string,
  env: Environment,
  notify: (message: string) => void,
  { unlessStopped = false } = {},
) {
  const paths = enginePaths(home);
  await mkdir(paths.dir, { recursive: true });
  // On a full disk, a run must still be seen.
  await writeFile(paths.used, String(Date.now())).catch(() => {});
  let ours: ProcessId | undefined;
  let starts = 0;
  for (let waited = 0; waited < START_TIMEOUT_MS; waited += 20, await sleep(20)) {
    const running = await runningEngine(home);
    if (running && !unlessStopped && isNewer(BUILD, running.build)) {
      notify('Replacing an older engine. Working steps go on.');
      await terminate([running.supervisor], STOP_TIMEOUT_MS);
      continue;
    }
    if (running && running.supervisor.pid === ours?.pid && running.port !== USUAL_PORT && !env.GATEWALK_PORT) {
      notify(`Port ${USUAL_PORT} is busy, so the engine took ${running.port}.`);
    }
    if (running) return running;
    if ((ours && isAlive(ours)) || (await engineOwner(home))) continue;
    const last = await readEngineState(home);
    if (last?.error && last.supervisor.pid === ours?.pid) throw new GatewalkError(last.error);
    if (unlessStopped && last?.phase === 'stopped' && !last.error) throw new EngineStoppedError();
    if (++starts > 3) break;
    ours = await spawnSupervisor({ home, ...settingsFrom(env), binary: await provideTemporal(home, env, notify) }, env);
  }
  throw new GatewalkError(`The engine did not start. Its log is ${paths.log}`);
}

function settingsFrom({ GATEWALK_PORT: port, GATEWALK_IDLE: idle }: Environment) {
  const settings = { port: port ? Number(port) : undefined, idleMs: ms((idle || '30m') as ms.StringValue) };
  if (port && !(/^\d+$/.test(port) && +port > 0 && +port < 65_536))
    throw new UsageError('GATEWALK_PORT must be a port number.');
  if (!(settings.idleMs >= 1000))
    throw new UsageError('GATEWALK_IDLE must be a duration of a second or more, such as 30m.');
  return settings;
}

async function spawnSupervisor(options: SupervisorOptions, { PATH, HOME }: Environment) {
  const { dir, log } = enginePaths(options.home);
  if (((await stat(log).catch(ifMissing))?.size ?? 0) > MAX_LOG_BYTES) await rename(log, `${log}.1`).catch(ifMissing);
  const file = await open(log, 'a', 0o600);
  // It serves every shell's runs, so it must keep nothing of this one's environment.
  const child = spawn(process.execPath, [builtFile('supervisor.js'), JSON.stringify(options)], {
    cwd: dir,
    env: { PATH, HOME },
    detached: true,
    stdio: ['ignore', file.fd, file.fd],
  });
  child.unref();
  const started = identify(child.pid);
  await file.close();
  return started;
}

/** Returns whether there was anything to stop. Working steps go on under their shims. */
export async function stopEngine(home: string): Promise<boolean> {
  const owner = await engineOwner(home);
  if (owner) await terminate([owner], STOP_TIMEOUT_MS);
  const state = await readEngineState(home);
  // Another command may have started it again by now.
  if (!state || isAlive(state.supervisor)) return owner !== undefined;
  const orphans = [state.worker ?? [], state.server ?? []].flat().filter(isAlive);
  await terminate(orphans, 3000);
  if (state.phase !== 'stopped') await writeEngineState(home, { ...state, phase: 'stopped', error: undefined });
  return owner !== undefined || orphans.length > 0;
}
