import { setTimeout as sleep } from 'node:timers/promises';
import { processTable, type ProcessId } from './process-table.ts';

/** Every process of a step inherits this variable, which finds those that left its group or lost their parent. */
export const MARK_VARIABLE = 'GATEWALK_LAUNCH';

const POLL_MS = 20;

export function identify(pid: number | undefined): ProcessId | undefined {
  const row = pid === undefined ? undefined : processTable.find(pid);
  return row && { pid: row.pid, started: row.started };
}

export const isAlive = ({ pid, started }: ProcessId) => processTable.find(pid)?.started === started;

function signal(target: ProcessId, name: NodeJS.Signals) {
  try {
    if (isAlive(target)) process.kill(target.pid, name);
  } catch {
    // It has just exited, or has become another account's.
  }
}

async function outlast(targets: ProcessId[], ms: number) {
  for (let waited = 0; waited < ms && targets.some(isAlive); waited += POLL_MS) await sleep(POLL_MS);
}

/** Asks the processes to end, and kills those that have not after the grace. */
export async function terminate(targets: ProcessId[], graceMs: number) {
  for (const target of targets) signal(target, 'SIGTERM');
  await outlast(targets, graceMs);
  for (const target of targets) signal(target, 'SIGKILL');
  await outlast(targets, 1000);
}

/** The processes that carry the mark, and their descendants, which may have dropped it. */
export function processesOf(mark: string): ProcessId[] {
  const rows = processTable.all(`${MARK_VARIABLE}=${mark}`);
  const found = new Set(rows.filter((row) => row.marked));
  for (const { pid } of found) for (const row of rows) if (row.parent === pid) found.add(row);
  return [...found];
}

/** Whether this process, or one above it, has the variable. Unsetting it for one command does not hide it. */
export function descendsFrom(variable: string): boolean {
  const rowOf = (pid: number) => processTable.one(pid, variable);
  for (let row = rowOf(process.pid); row; row = row.pid > 1 ? rowOf(row.parent) : undefined)
    if (row.marked) return true;
  return false;
}

/** Ends every process of a launch. It looks again, because a dying process may start another. */
export async function reap(mark: string, graceMs: number, known: ProcessId[] = []) {
  let left = [...known.filter(isAlive), ...processesOf(mark)];
  for (let pass = 0; left.length > 0 && pass < 5; pass++) {
    await terminate(left, pass === 0 ? graceMs : 0);
    left = processesOf(mark);
  }
}
