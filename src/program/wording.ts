// How every front end speaks of runs.
import { isRecord } from './own.ts';
import type { RunStatus, RunSummary } from './summary.ts';

/** Not by `toLocaleString`, whose first call takes 10 ms. */
export const figure = (count: number) =>
  Number.isSafeInteger(count) ? String(count).replace(/\B(?=(?:\d{3})+$)/g, ',') : count.toPrecision(3);

export const counted = (count: number, one: string, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

export const statusWords = ({ status, halting, waivers }: Pick<RunSummary, 'status' | 'halting' | 'waivers'>) =>
  halting ? `${status}, to be ${halting}` : waivers.length > 0 ? `${status}, with waivers` : status;

/** Empty for an item that has none. */
export function titleOf(item: unknown) {
  const title = isRecord(item) ? (item.title ?? item.name ?? item.id) : item;
  return typeof title === 'string' || typeof title === 'number' ? String(title).trim().slice(0, 200) : '';
}

type Steps = { id: string }[];

/** The step that a run is at, or stopped at. */
export const placeOf = (run: { status: RunStatus; gates: Steps; steps: Steps; reason?: { step?: string } }) =>
  run.status === 'passed' ? '' : ((run.gates[0] ?? run.steps[0])?.id ?? run.reason?.step ?? '');

export const roundsOf = ({ loops }: Pick<RunSummary, 'loops'>, test: (list: string) => boolean) =>
  loops.filter(({ list }) => test(list)).map(({ name, used, max }) => `${name} ${used}/${max}`);

export const FIRST: RunStatus[] = ['waiting', 'running', 'paused'];
const rankOf = (status: RunStatus) => (FIRST.includes(status) ? FIRST.indexOf(status) : FIRST.length);

/** Those that need someone come first, and then the newest. */
export const inOrder = <Run extends { status: RunStatus; createdAt: string }>(runs: Iterable<Run>) =>
  [...runs].sort((a, b) => rankOf(a.status) - rankOf(b.status) || Date.parse(b.createdAt) - Date.parse(a.createdAt));
