import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { GatewalkError, messageOf } from '../program/errors.ts';
import { identify, terminate } from '../shim/processes.ts';
import { builtFile } from '../store/package.ts';
import { claimEngine, enginePaths, readEngineState, writeEngineState, type EngineState } from './engine-files.ts';
import { adoptDatabase, choosePorts, HOST, spawnServer, type Ports } from './server.ts';
import type { TemporalBinary } from './temporal-binary.ts';

export interface SupervisorOptions {
  home: string;
  binary: TemporalBinary;
  port?: number;
  idleMs: number;
}

/** Sent to the worker once the server is up. It answers `ready`, and later `idle`. */
export interface WorkerOrder {
  home: string;
  address: string;
  idleMs: number;
}

const STOP_GRACE_MS = 3000;
const MAX_FAILED_STARTS = 3;

const ended = (child: ChildProcess) =>
  once(child, 'close').then(
    () => false,
    () => false,
  );
const told = (child: ChildProcess, word: string) =>
  new Promise<void>((resolve) => child.on('message', (message) => message === word && resolve()));

/** Runs the server and the worker, starts again whichever dies, and returns when told to stop or left idle. */
export async function superviseEngine(options: SupervisorOptions, stopRequested: Promise<unknown>) {
  const { home, binary } = options;
  const supervisor = await claimEngine(home);
  if (!supervisor) return;
  const crashed = await readEngineState(home);
  await terminate([crashed?.worker ?? [], crashed?.server ?? []].flat(), 0);

  let state: EngineState = { version: 1, phase: 'starting', supervisor };
  const up = { server: false, worker: false };
  let stopping = false;
  function update(change: Partial<EngineState> = {}) {
    const phase = stopping ? 'stopping' : up.server && up.worker ? 'ready' : 'starting';
    state = { ...state, phase, ...change };
    return writeEngineState(home, state);
  }

  /** `start` gives the part's process, and a promise that it has come up. */
  async function keepAlive(part: 'server' | 'worker', start: (failures: number) => Promise<Part>) {
    for (let failures = 0; ; await sleep(100)) {
      if (stopping) return;
      const { child, ready, lastWords } = await start(failures);
      const end = ended(child);
      await update({ [part]: identify(child.pid) });
      up[part] = await Promise.race([ready.then(() => true), end]);
      failures = up[part] ? 0 : failures + 1;
      if (failures === MAX_FAILED_STARTS) {
        throw new GatewalkError(
          `The engine's ${part} did not start: ${lastWords?.() || `see ${enginePaths(home).log}`}`,
        );
      }
      await update();
      await end;
      up[part] = false;
      if (!stopping) await update();
    }
  }

  let ports: Ports | undefined;
  const address = deferred<string>();
  const idle = deferred<void>();

  async function startServer(failures: number): Promise<Part> {
    // Once the worker knows the address, it must stay. Before that, a port may be lost to another program.
    const chosen = ports ?? (await choosePorts(options.port, failures === 0));
    const { child, up: listening, lastWords } = spawnServer(home, binary, chosen);
    const ready = listening.then(() => {
      ports = chosen;
      state = { ...state, ...chosen };
      address.resolve(`${HOST}:${chosen.port}`);
    });
    return { child, ready, lastWords };
  }

  async function startWorker(): Promise<Part> {
    const child = fork(builtFile('embedded-worker.js'), { execArgv: [] });
    const loaded = told(child, 'loaded');
    void Promise.all([address.promise, loaded]).then(([given]) =>
      child.send({ home, address: given, idleMs: options.idleMs } satisfies WorkerOrder, () => {}),
    );
    void told(child, 'idle').then(idle.resolve);
    return { child, ready: told(child, 'ready') };
  }

  let error: string | undefined;
  try {
    await adoptDatabase(home, binary);
    await Promise.race([
      keepAlive('server', startServer),
      keepAlive('worker', startWorker),
      idle.promise,
      stopRequested,
    ]);
  } catch (cause) {
    error = messageOf(cause);
  }
  stopping = true;
  await update();
  for (const part of [state.worker, state.server]) await terminate(part ? [part] : [], STOP_GRACE_MS);
  // An engine that gave up has not been stopped by anyone, so followers may bring it back.
  await update(error ? { error } : { phase: 'stopped' });
}

interface Part {
  child: ChildProcess;
  ready: Promise<void>;
  lastWords?: () => string | undefined;
}

function deferred<T>() {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
