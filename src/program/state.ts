import type { Space } from './fleet.ts';
import { ITEM_STAGES, type Digest } from './program.ts';

/** A step's full path with its round numbers, such as `tasks#1[3]/review#2`. A run never uses one twice. */
export type StepId = string;

/** The names along a step's path, outermost first. */
export const namesIn = (step: StepId) => step.split('/').map((part) => part.replace(/#.*/, ''));

/** Whether the step is the named one, or belongs to the named stage. An included pipeline's is named `outer.inner`. */
export function isStepOf({ step, stage }: { step: StepId; stage: string }, name: string) {
  const outer = stage.split('.').slice(0, -1);
  let depth = 0;
  const names = namesIn(step).map((part) =>
    [...outer.slice(0, part === outer[depth] ? depth++ : depth), part].join('.'),
  );
  return [step, shortId(step), stage, ...names].includes(name);
}

/** Without an item's own worktree, which is no stage of the user's. */
export const stagesAlong = (step: StepId) => namesIn(step).filter((name) => name !== ITEM_STAGES.work);

/** An item's worktree is named only if the item is being done again. */
export const shortId = (step: StepId) => step.replace(`${ITEM_STAGES.work}#1/`, '');

/** Whether two steps belong to different items of one for-each. */
export function areOfDifferentItems(a: StepId, b: StepId) {
  const [first, second] = [a.split('/'), b.split('/')];
  const fork = first.findIndex((part, depth) => part !== second[depth]);
  const [one, other] = [first[fork], second[fork]].map((part) => /^(.*)\[\d+\]$/.exec(part ?? '')?.[1]);
  return one !== undefined && one === other;
}

/** All that a run knows. It holds no free text and no absolute path, so it can be in history and can move. */
export interface RunState {
  version: 1;
  id: string;
  program: Digest;
  /** Rises with each resume. Work from an earlier epoch may start nothing. */
  epoch: number;
  headless: boolean;
  workspace: Workspace;
  main: Progress;
  post?: Progress;
  halt?: Halt;
  spend: Spend;
  budget?: Budget;
  /** All feedback that people have given. */
  feedback: Note[];
  /** The latest of the failing outcomes and of that feedback. */
  corrections: Note[];
}

export interface Workspace {
  /** The task queue of the workers that can reach it, or make it anew. */
  queue: string;
  /** Set for a run that can move: the capability that its worker must have, and where its files are. */
  pool?: string;
  spaces?: Record<string, Space>;
  /** Its git tree after the latest step; absent outside git. */
  tree?: string;
}

export interface Budget {
  usd: number;
  /** What the user gave. Each "continue" adds as much again. */
  allowance: number;
  /** How often its gate has been answered. */
  answers: number;
}

export interface Halt {
  status: 'paused' | 'cancelled';
  /** Whether working steps may finish first. */
  drain: boolean;
  /** The fault behind it; absent when a person asked. */
  fault?: StepFault;
}

export interface Spend {
  usd: number;
  inputTokens: number;
  outputTokens: number;
  /** Agent processes whose cost is not known: they died without saying, or their model has no known price. */
  unpriced: number;
}

export const NO_SPEND: Spend = { usd: 0, inputTokens: 0, outputTokens: 0, unpriced: 0 };

export const addSpend = (a: Spend, b: Spend = NO_SPEND): Spend => ({
  usd: a.usd + b.usd,
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  unpriced: a.unpriced + b.unpriced,
});

/** Why a step gave no outcome. None of these spends a round or follows a route. */
export type Cause =
  /** Its process died or was stopped. Tried again. */
  | 'interrupted'
  /** Overload, a rate limit, the network or silence. Tried again. */
  | 'unavailable'
  /** Waits for the limit's reset. */
  | 'usage_limit'
  /** The agent used up its share of the budget. It goes on once there is more. */
  | 'budget'
  /** Only a person can help, as with a bad key. Pauses the run. */
  | 'blocked'
  /** It ended with nothing usable, or ran out of time. Fails the run. */
  | 'unusable';

export interface Fault {
  cause: Cause;
  /** A string that explains it. */
  detail?: Digest;
  /** When a usage limit resets, in epoch milliseconds. */
  until?: number;
}

export interface StepFault extends Fault {
  step: StepId;
}

export type StageStatus = 'pending' | 'running' | 'waiting' | 'passed' | 'failed' | 'skipped' | 'waived';

export interface Result {
  /** The step that decided it. For a failed container, the one inside that failed. */
  step: StepId;
  outcome: string;
  status: 'passed' | 'failed' | 'skipped' | 'waived';
  /** A `StepData`. */
  data?: Digest;
  /** The tree that the step left. */
  tree?: string;
  /** Set for a check, review or approval during which the tree changed. It then vouches for no tree. */
  unsteady?: boolean;
  /** The gate at which a person waived it. */
  waivedBy?: StepId;
  /** Equal for two rounds that produced the same thing. */
  signature?: string;
  fault?: Fault;
  /** The results inside a list or a block. */
  inner?: Results;
  /** The results for each item of a for-each, and the id of each that has not finished. */
  items?: { item: Digest; results: Results; unfinished?: StepId }[];
}

export type Results = Record<string, Result>;

export const nestedResults = ({ inner, items = [] }: Result): Results[] =>
  inner ? [inner] : items.map(({ results }) => results);

/** Findings or feedback on their way to a later step. */
export interface Note {
  step: StepId;
  outcome: string;
  data: Digest;
  fromPerson: boolean;
}

export interface Item {
  data: Digest;
  /** The indexes of the items that must pass first. */
  after: number[];
  /** The indexes of those that must only be out of its way. */
  behind?: number[];
  /** Whether it works in a worktree of its own. */
  apart?: boolean;
}

/** What a node is given as it starts. */
export interface Entry {
  id: StepId;
  round: number;
  notes: Note[];
  /** The step whose conversation goes on. */
  continues?: StepId;
  /** The step before which the files were as they should be again. */
  resetTo?: StepId;
}

export type Progress = Cursor | Finished;
export type Cursor = StepCursor | PreludeCursor | SequenceCursor | BranchesCursor;

export interface Finished {
  kind: 'finished';
  result: Result;
  /** Feedback that no agent has read yet. */
  notes: Note[];
  /** What the last stage of a passed list said. */
  latest?: Note;
  findings?: string[];
  items?: Item[];
  /** Where a resume goes on. Without it the node starts again, as a new round. */
  restart?: Cursor;
  /** The rounds that a passed list had reached, so that `resume --from` reuses no id. */
  rounds?: Record<string, number>;
  /** The rounds of its loops that it had used. */
  loops?: Record<string, { used: number }>;
}

export interface StepCursor {
  kind: 'step';
  entry: Entry;
  attempt: number;
  /** Passing faults in a row. */
  faults: number;
  /** The latest fault, and when to try again. Without a time, the step needs a person. */
  setback?: Fault & { retryAt?: number };
  /** Whether the last attempt was stopped part-way. */
  cutOff?: boolean;
}

/** The action that comes before a node: a reset, its condition, or the listing of its items. */
export interface PreludeCursor {
  kind: 'prelude';
  purpose: 'reset' | 'when' | 'items';
  entry: Entry;
  child: Cursor;
}

export type EscalationReason = 'spent' | 'stuck' | 'same';

export interface SequenceCursor {
  kind: 'sequence';
  id: StepId;
  /** By name, so that the state still fits a pipeline that was edited. */
  stage: string;
  child: Cursor;
  /** Set while `child` is a loop's gate and not the stage itself. */
  escalation?: { loop: string; reason: EscalationReason };
  rounds: Record<string, number>;
  loops: Record<string, LoopCounter>;
  results: Results;
  /** Stages to pass over on the way forward. */
  skip: string[];
  /** What the stage before this one said. */
  latest?: Note;
}

export interface LoopCounter {
  used: number;
  /** What the last round produced, to tell when the next one changes nothing. */
  lastRound?: string;
  findings: Record<string, number>;
}

/** The members of a parallel block, or the items of a for-each. */
export interface BranchesCursor {
  kind: 'branches';
  entry: Entry;
  items?: Item[];
  branches: Branch[];
}

export interface Branch {
  round: number;
  progress?: Progress;
}
