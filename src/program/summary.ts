import type { Digest } from './program.ts';
import type { Spend, StageStatus, StepFault, StepId } from './state.ts';

export type RunStatus = 'running' | 'waiting' | 'paused' | 'passed' | 'failed' | 'cancelled';

export const SUMMARY_MEMO = 'gatewalk';

/** A run at a glance. It is the workflow's memo, so reading it needs no worker and no replay. */
export interface RunSummary {
  version: 1;
  id: string;
  program: Digest;
  epoch: number;
  status: RunStatus;
  /** A pause or a cancel is waiting for steps to end. */
  halting?: 'paused' | 'cancelled';
  /** One of `STAGE_CODES` for each stage. A new summary joins the history at every step, so it is kept small. */
  stages: string;
  /** What each failed stage ended in, where that says more than "fail". */
  outcomes?: Record<string, string>;
  steps: { id: StepId; stage: string; setback?: StepFault & { retryAt?: number } }[];
  gates: { id: StepId; stage: string; choices: string[]; text: Digest }[];
  /** The loops that have spent a round, in the run's own list and in those that are under way. `list` is empty for its own. */
  loops: { list: StepId; name: string; used: number; max: number }[];
  /** What the stages marked `show` said, once the run has closed. */
  reports?: { stage: string; data: Digest }[];
  /** Its task queue and, for a run that can move, its pool and the machine that has its files. */
  worker: { queue: string; pool?: string; host?: string };
  spend: Spend;
  budgetUsd?: number;
  waivers: StepId[];
  /** Why it paused or failed. */
  reason?: StepFault | { step: StepId; outcome: string; data?: Digest };
  /** The `RunState` that a closed run ended in. */
  finalState?: Digest;
}

export const STAGE_CODES: Record<StageStatus, string> = {
  pending: '.',
  running: 'r',
  waiting: '?',
  passed: 'p',
  failed: 'f',
  skipped: 's',
  waived: 'w',
};

export const isLive = (status: RunStatus) => status === 'running' || status === 'waiting';

/** How many of its stages a run has reached. The label is the one under way, or else how the run has ended. */
export const progressOf = ({ stages }: RunSummary, label: string) => ({
  label,
  done: stages.replaceAll(STAGE_CODES.pending, '').length,
  total: stages.length,
});

export type RunProgress = ReturnType<typeof progressOf>;
