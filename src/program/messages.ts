import type { Placed, Space } from './fleet.ts';
import type { Digest, Step } from './program.ts';
import type {
  Entry,
  EscalationReason,
  Fault,
  Item,
  Note,
  Results,
  RunState,
  Spend,
  StepId,
  Workspace,
} from './state.ts';

export const WORKFLOW_TYPE = 'gatewalk';
export const SCHEDULED_WORKFLOW_TYPE = 'gatewalkScheduled';
export const ANSWER_SIGNAL = 'answer';
export const PAUSE_SIGNAL = 'pause';
export const PROCEED_SIGNAL = 'proceed';
export const STATE_QUERY = 'state';

export const SEARCH_ATTRIBUTES = {
  pipeline: 'GatewalkPipeline',
  project: 'GatewalkProject',
  status: 'GatewalkStatus',
} as const;

/** One step, as the interpreter hands it out. */
export interface StepCall extends Entry {
  run: string;
  stage: string;
  node: Step;
  attempt: number;
  context: Digest;
  workspace: Workspace;
  epoch: number;
  scope: Scope;
  headless: boolean;
  /** The item whose own worktree it works in. */
  lane?: StepId;
  /** Epoch milliseconds. */
  notBefore?: number;
  /** For an agent in a run with a budget: the most that it may spend. */
  maxUsd?: number;
  /** For the budget's gate. */
  budget?: { usd: number; spent: number; allowance: number };
  /** Why a loop's gate opened. */
  reason?: EscalationReason;
  /** The choice that answers this gate, in a headless run. */
  automatic?: string;
}

/** What a step's templates may read. */
export interface Scope {
  stages: Results;
  item?: Digest;
  latest?: Note;
  waivers: Waiver[];
  /** These two are only for a step that has `FEEDBACK` or `CORRECTIONS` among its `reads`. */
  feedback?: Note[];
  corrections?: Note[];
}

export const FEEDBACK = 'run.feedback';
export const CORRECTIONS = 'run.corrections';

export interface Waiver {
  step: StepId;
  /** Absent when a route of the pipeline's own waived it. */
  gate?: StepId;
  item?: Digest;
}

/** How a step ended. It names its run, step and attempt, so that it counts for no other. With `lane`, its tree is an item's. */
export type Report = {
  run: string;
  step: StepId;
  attempt: number;
  spend?: Spend;
  tree?: string;
  lane?: StepId;
} & Ending &
  Placed;

export type Ending = Outcome | ({ kind: 'fault' } & Fault);

export interface Outcome {
  kind: 'outcome';
  outcome: string;
  /** A `StepData`. */
  data?: Digest;
  signature?: string;
  unsteady?: boolean;
  /** A short digest of each finding. */
  findings?: string[];
  items?: Item[];
  /** Whether a person's answer came with words. */
  hasFeedback?: boolean;
}

/** A gate that is open: its `GateText`, and since when, in epoch milliseconds. */
export interface Opening {
  text: Digest;
  at: number;
}

export type RunEvent =
  | { type: 'report'; report: Report; at: number }
  | { type: 'placed'; name: string; space: Space | undefined }
  | { type: 'pause'; now: boolean }
  | { type: 'proceed' }
  | { type: 'cancel' };

/** A request from the owner, written to the store. Temporal carries only its id. */
export type Ticket = { version: 1; run: string } & Request;

/** Where a person acted. */
export type Via = 'cli' | 'dashboard' | 'web' | 'mcp' | 'signal';

export type Request =
  | { kind: 'start'; state: RunState }
  | { kind: 'answer'; gate: StepId; choice: string; feedback: string; by: string; via: Via }
  | { kind: 'proceed'; epoch: number };

export interface RunInput {
  ticket: string;
  /** Whether the cluster knows Gatewalk's search attributes. */
  searchable: boolean;
  /** Handed on by continue-as-new. */
  carried?: { state: RunState; answers: unknown[] } & Handover;
}

/** What is going on as a run continues as new. */
export interface Handover {
  working: StepCall[];
  openings: [StepId, Opening][];
}
