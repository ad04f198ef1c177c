import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { GatewalkError, messageOf } from '../program/errors.ts';
import { identify, terminate } from '../shim/processes.ts';
import { builtFile } from '../store/package.ts';
import { BUILD } from './build.ts';
import { claimEngine, enginePaths, readEngineState, writeEngineState, type EngineState } from './engine-files.ts';
import { adoptDatabase, choosePorts, HOST, spawnServer } from './server.ts';
import type { TemporalBinary } from './temporal-binary.ts';
import type { WebDoor } from './web-port.ts';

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

export interface WorkerWord {
  type: 'loaded' | 'ready' | 'idle';
  web?: WebDoor;
}

const STOP_GRACE_MS = 3000;
const START_TIMEOUT_MS = 20_000;
const MAX_FAILED_STARTS = 3;
/** A worker mostly waits. Left to themselves, V8 and glibc would keep up to 100 MB in hand for it. */
const WORKER_OPTIONS = {
  execArgv: ['--max-semi-space-size=4', '--heap-growing-percent=30'],
  env: { ...process.env, MALLOC_ARENA_MAX: '2' },
};

const ended = (child: ChildProcess) =>
  once(child, 'close').then(
    () => 'ended' as const,
    () => 'ended' as const,
  );
const told = (child: ChildProcess, type: WorkerWord['type']) =>
  new Promise<WorkerWord>((resolve) => child.on('message', (word: WorkerWord) => word.type === type && resolve(word)));

/** Runs the server and the worker, starts again whichever dies, and returns when told to stop or left idle. */
export async function superviseEngine(options: SupervisorOptions, stopRequested: Promise<unknown>) {
  const { home, binary, idleMs } = options;
  const supervisor = await claimEngine(home);
  if (!supervisor) return;
  const crashed = await readEngineState(home);
  await terminate([crashed?.worker ?? [], crashed?.server ?? []].flat(), 0);

  let state: EngineState = { version: 1, phase: 'starting', build: BUILD, supervisor };
  const update = (change: Partial<EngineState>) => writeEngineState(home, (state = { ...state, ...change }));
  const stop = stopRequested.then(() => 'stop' as const);
  let failures = 0;

  /** Runs one server until it ends. Its port may then go to another program, so no worker outlives it. */
  async function runServer(): Promise<'stop' | 'again'> {
    const ports = await choosePorts(options.port, failures === 0);
    const server = spawnServer(home, binary, ports);
    const serverEnded = ended(server.child).then(() => 'again' as const);
    for (;;) {
      const worker = fork(builtFile('embedded-worker.js'), WORKER_OPTIONS);
      const order: WorkerOrder = { home, address: `${HOST}:${ports.port}`, idleMs };
      void Promise.all([server.up, told(worker, 'loaded')]).then(() => worker.send(order, () => {}));
      const ready = told(worker, 'ready');
      const idle = told(worker, 'idle').then(() => 'stop' as const);
      const end = Promise.race([stop, idle, serverEnded, ended(worker)]);
      await update({ phase: 'starting', ...ports, server: identify(server.child.pid), worker: identify(worker.pid) });

      const start = await Promise.race([ready, end, sleep(START_TIMEOUT_MS, 'again' as const)]);
      const isReady = typeof start === 'object';
      if (isReady) await update({ phase: 'ready', web: start.web });
      const result = isReady ? await end : start;
      if (result === 'stop') return result;
      failures = isReady ? 0 : failures + 1;
      if (failures === MAX_FAILED_STARTS) {
        const [part, said] = result === 'ended' ? ['worker'] : ['server', server.lastWords()];
        throw new GatewalkError(`The engine's ${part} did not start: ${said || `see ${enginePaths(home).log}`}`);
      }
      if (result === 'again') return result;
    }
  }

  async function stopParts(graceMs: number) {
    for (const part of [state.worker, state.server]) await terminate(part ? [part] : [], graceMs);
  }

  let error: string | undefined;
  try {
    await adoptDatabase(home, binary);
    while ((await runServer()) === 'again') await stopParts(0);
  } catch (cause) {
    error = messageOf(cause);
  }
  await update({ phase: 'stopping', error });
  await stopParts(STOP_GRACE_MS);
  await update({ phase: 'stopped' });
}
