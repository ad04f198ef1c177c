import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { builtFile } from '../store/package.ts';
import type { ProcessId } from './process-table.ts';
import { identify, isAlive } from './processes.ts';
import type { Order } from './protocol.ts';

const SPARE_IDLE_MS = 1000;

/** A shim that is waiting for its order. Given none, or if its parent dies first, it exits. */
export interface Shim {
  id: ProcessId | undefined;
  exited: Promise<unknown>;
  give(order: Order | undefined): void;
}

function spawnShim(): Shim {
  const child = spawn(process.execPath, [builtFile('shim.js')], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.unref();
  return {
    id: identify(child.pid),
    exited: once(child, 'exit').catch(() => {}),
    give: (order) => void child.stdin?.on('error', () => {}).end(order && JSON.stringify(order)),
  };
}

let wantedUntil = 0;
let spare: { shim: Shim; retirement: NodeJS.Timeout } | undefined;

/** Starting Node is a third of a step's overhead, so one shim is kept loaded until the last of these times is up. */
export function keepSpare(forMs = SPARE_IDLE_MS) {
  wantedUntil = Math.max(wantedUntil, Date.now() + forMs);
  clearTimeout(spare?.retirement);
  const retirement = setTimeout(() => takeSpare()?.give(undefined), wantedUntil - Date.now());
  spare = { shim: spare?.shim ?? spawnShim(), retirement };
}

function takeSpare() {
  const taken = spare;
  spare = undefined;
  clearTimeout(taken?.retirement);
  return taken?.shim;
}

export function takeShim(): Shim {
  const shim = takeSpare();
  return shim?.id && isAlive(shim.id) ? shim : spawnShim();
}
