import { mkdir } from 'node:fs/promises';
import { isRecord } from '../src/program/own.ts';
import type { Program } from '../src/program/program.ts';
import type { RunState } from '../src/program/state.ts';
import { progressOf, type RunSummary } from '../src/program/summary.ts';
import type { Dependencies } from './dependencies.ts';
import { announce, reportProgress } from './notices.ts';

/** Lets an execution in only with the owner's ticket, and only the first one that comes for each epoch. */
export async function admit(dependencies: Dependencies, asked: { run: string; execution: string; ticket: string }) {
  if (!(await dependencies.store.has(asked.run))) return null;
  const store = dependencies.store.run(asked.run);
  const ticket = await store.ticket(asked.ticket);
  if (ticket?.kind !== 'start') return null;
  const { state } = ticket;
  const before = await store.currentEpoch();
  const holder = await store.claimEpoch(state.epoch, { execution: asked.execution, ticket: asked.ticket });
  if (holder.execution !== asked.execution) {
    if (holder.ticket !== asked.ticket) await dependencies.environments.remove(asked.ticket);
    return null;
  }
  if (before && before.epoch < state.epoch) await dependencies.environments.remove(before.ticket);
  await mkdir((await store.manifest()).artifactDir, { recursive: true });
  await store.append({ type: 'run_opened', epoch: state.epoch, program: state.program });
  return { state, program: await store.get<Program>(state.program) };
}

/** Whether a signal to call off a pause comes from the owner. */
export async function mayProceed({ store }: Dependencies, asked: { run: string; epoch: number; signal: unknown }) {
  const ticket = await store.run(asked.run).ticket(isRecord(asked.signal) && asked.signal.id);
  return ticket?.kind === 'proceed' && ticket.epoch === asked.epoch;
}

/** Keeps the final state for a resume, and forgets the run's environment. A paused run keeps it, for a resume from the page. */
export async function close(dependencies: Dependencies, { state, summary }: { state: RunState; summary: RunSummary }) {
  const store = dependencies.store.run(state.id);
  const digest = await store.put(state);
  const { status, spend, waivers, epoch } = summary;
  await store.append({ type: 'run_closed', epoch, status, spend, waivers, state: digest });
  // A person who paused the run knows that. A failure to tell anyone must not keep it from closing.
  const isNews = status !== 'paused' || summary.reason !== undefined;
  const [deliveries] = await Promise.all([
    isNews ? announce(dependencies, { summary }).catch(() => []) : [],
    reportProgress(dependencies, { summary, progress: progressOf(summary, status) }).catch(() => {}),
  ]);
  const claim = await store.currentEpoch();
  if (claim?.epoch === epoch && status !== 'paused') await dependencies.environments.remove(claim.ticket);
  return { finalState: digest, deliveries };
}
