import type { Via } from '../program/messages.ts';
import { advances, type Digest, type Step } from '../program/program.ts';
import type { RecordEntry } from '../program/record.ts';
import type { Session } from './session.ts';

/** A step or a gate of a run, over all its attempts. */
export interface TimelineStep {
  id: string;
  stage: string;
  kind: Step['kind'];
  label: string;
  runtime?: string;
  model?: string;
  /** A step that is `stopped` gave no outcome, and may yet be tried again. */
  status: 'running' | 'waiting' | 'passed' | 'failed' | 'stopped';
  /** For a gate, the choice. */
  outcome?: string;
  /** Epoch milliseconds. */
  startedAt: number;
  endedAt?: number;
  attempts: number;
  costUsd: number;
  /** How many findings came with its outcome. */
  findings?: number;
  /** A `StepData` in the run's store: what it said or, for a gate, the feedback. */
  data?: Digest;
  /** The files that a step left, or that a gate showed. */
  tree?: string;
  answeredBy?: string;
  via?: Via;
}

/** Adds a record's entries to the steps that it has told of so far. */
export function foldTimeline(steps: Map<string, TimelineStep>, entries: RecordEntry[]) {
  for (const entry of entries) {
    if (entry.type === 'run_closed') {
      for (const [id, step] of steps)
        if (step.endedAt === undefined) steps.set(id, { ...step, status: 'stopped', endedAt: entry.at });
    }
    if (!('step' in entry)) continue;
    const { step: id, at } = entry;
    const known = steps.get(id);
    const begun = { id, startedAt: at, attempts: 1, costUsd: 0, ...known, endedAt: undefined };
    if (entry.type === 'step_started') {
      const { stage, kind, label, runtime, model, attempt } = entry;
      steps.set(id, { ...begun, stage, kind, label, runtime, model, attempts: attempt, status: 'running' });
    } else if (entry.type === 'gate_opened') {
      steps.set(id, { ...begun, stage: entry.stage, kind: 'gate', label: 'gate', status: 'waiting', tree: entry.tree });
    } else if (entry.type === 'gate_answered' && known) {
      const { choice, data, by, via } = entry;
      const status = ['reject', 'abort'].includes(choice) ? 'failed' : 'passed';
      steps.set(id, { ...known, status, outcome: choice, data, answeredBy: by, via, endedAt: at });
    } else if (entry.type === 'step_ended' && known && known.endedAt === undefined) {
      const { ending, spend } = entry;
      const said = ending.kind === 'outcome' ? ending : undefined;
      steps.set(id, {
        ...known,
        status: said ? (advances(said.outcome) ? 'passed' : 'failed') : 'stopped',
        outcome: said?.outcome,
        data: said?.data,
        tree: entry.tree,
        findings: said?.findings?.length,
        costUsd: known.costUsd + (spend?.usd ?? 0),
        endedAt: at,
      });
    }
  }
  return steps;
}

/** Each call gives all of a run's steps in the order that they started, and reads only what is new. It needs no engine. */
export function openTimeline({ store }: Session, id: string): () => Promise<TimelineStep[]> {
  const read = store.run(id).recordReader();
  const steps = new Map<string, TimelineStep>();
  return async () => [...foldTimeline(steps, await read()).values()];
}
