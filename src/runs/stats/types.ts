// docs/stats.md defines each figure.
import type { Severity } from '../../reviews/findings.ts';

export { SEVERITIES } from '../../reviews/findings.ts';

export interface StatsFilter {
  pipeline?: string;
  project?: string;
  /** Only runs started since a date, such as `2026-03-01`, or within a duration, such as `7d`. */
  since?: string;
  /** Whether scripted runs count too. Default: no. */
  scripted?: boolean;
  /** How many of the latest verdicts to list. All of them count in the figures. Default: 100. */
  verdicts?: number;
}

export interface Stats {
  total: RunFigures;
  pipelines: ({ pipeline: string } & RunFigures)[];
  /** By the local day on which a run started, oldest first. A day with no run has no row. */
  days: ({ day: string } & RunFigures)[];
  stages: StageFigures[];
  checkpoints: CheckpointFigures[];
  models: ModelFigures[];
  /** Newest first. */
  verdicts: Verdict[];
  /** Runs that fit the filter and are in no figure. */
  leftOut: { scripted: number; unreadable: string[] };
}

export interface Cost {
  /** Null when all that was spent is unknown. */
  costUsd: number | null;
  /** False if some of it is. */
  costComplete: boolean;
  inputTokens: number;
  outputTokens: number;
}

export interface RunFigures extends Cost {
  runs: number;
  passed: number;
  failed: number;
  cancelled: number;
  /** Running, waiting or paused. */
  open: number;
  withWaivers: number;
  firstPass: number;
  /** From 0 to 1, of the runs that passed or failed. Like every rate and mean, it is null with nothing to divide by. */
  firstPassRate: number | null;
  meanRounds: number | null;
  workingMs: number;
  /** Time in which only a person's answer was awaited. */
  waitingMs: number;
}

export interface StageFigures extends Cost {
  pipeline: string;
  stage: string;
  /** The runs, or in a for-each the items, in which it gave an outcome. */
  reached: number;
  rounds: number;
  meanRounds: number | null;
  firstPassRate: number | null;
  /** Attempts after a step's first. They are not rounds. */
  retries: number;
  waived: number;
  workingMs: number;
}

export type Severities = Record<Severity, number>;

/** An `escalation` is a gate that the engine opens: a spent loop's, a cut-off step's or the budget's. */
export type CheckpointKind = 'reviewer' | 'report' | 'check' | 'gate' | 'escalation';

/** A place where work can be stopped. */
export interface CheckpointFigures extends Severities {
  pipeline: string;
  name: string;
  kind: CheckpointKind;
  /** Automatic answers are not among them. */
  decisions: number;
  stopped: number;
  stopRate: number | null;
  automatic: number;
  findings: number;
  waitingMs: number;
}

export interface ModelFigures extends Cost {
  /** As the pipeline names it, or `default`. */
  model: string;
  steps: number;
  workingMs: number;
}

export interface Verdict {
  at: string;
  run: string;
  pipeline: string;
  project: string;
  step: string;
  stage: string;
  kind: 'reviewer' | 'report';
  verdict: string;
  stopped: boolean;
  findings: number;
  /** Only a report has them. */
  counts?: Severities;
}
