import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processTable } from '../../src/shim/process-table.ts';

/** The claims of every launch of a run, oldest first within a step. */
export function claimsOf(world, id) {
  const steps = join(world.store, 'runs', id, 'steps');
  const files = readdirSync(steps, { recursive: true }).filter((name) => name.endsWith('claim.json'));
  return files.sort().map((name) => JSON.parse(readFileSync(join(steps, name), 'utf8')));
}

/** A run's shims and everything under them. */
export function processesOfRun(world, id) {
  const shims = claimsOf(world, id).flatMap(({ shim }) => processTable.find(shim.pid) ?? []);
  return [...shims, ...processTable.all(`GATEWALK_RUN=${id}`).filter(({ marked }) => marked)];
}

/** The process that a run's working shim started. */
export function jobOf(world, id) {
  const shims = claimsOf(world, id).map(({ shim }) => shim.pid);
  return processTable.all(`GATEWALK_RUN=${id}`).find(({ marked, parent }) => marked && shims.includes(parent));
}

export const isRunning = (pid) => processTable.find(Number(pid)) !== undefined;
