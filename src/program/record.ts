import type { Ending } from './messages.ts';
import type { Digest, Step } from './program.ts';
import type { RuntimeName } from './specs.ts';
import type { Spend, StepId } from './state.ts';
import type { RunStatus } from './summary.ts';

/** A line of a run's append-only record. */
export type RecordEntry = { version: 1; at: number } & Happening;

export type Happening =
  | { type: 'run_opened'; epoch: number; program: Digest }
  | { type: 'step_started'; step: StepId; attempt: number; stage: string; kind: Step['kind']; label: string }
  | { type: 'step_ended'; step: StepId; attempt: number; stage: string; ending: Ending; spend?: Spend; tree?: string }
  | { type: 'stage_skipped'; step: StepId; stage: string }
  | { type: 'gate_opened'; step: StepId; epoch: number; stage: string; text: Digest }
  | { type: 'gate_answered'; step: StepId; choice: string; data: Digest; by: string; ticket?: string; tree?: string }
  | { type: 'run_closed'; epoch: number; status: RunStatus; spend: Spend; waivers: StepId[]; state: Digest };

/** Who answered a gate in a headless run. */
export const AUTOMATIC = 'automatic';

/** Where and how a run was launched. The only place that holds its absolute paths. */
export interface Manifest {
  version: 1;
  id: string;
  pipeline: string;
  project: string;
  projectDir: string;
  artifactDir: string;
  runtime: RuntimeName;
  createdAt: number;
  /** The options that it was compiled with, for `resume --reload`. */
  launch: Digest;
}
