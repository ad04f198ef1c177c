/** The SHA-256 of a value in the store. It stands in for all free text, so that none reaches Temporal. */
export type Digest = string;

/** What a pipeline compiles to: its structure alone. Its own digest is the run's fingerprint. */
export interface Program {
  version: 1;
  name: string;
  /** A `RunContext`. */
  context: Digest;
  /** The files that it was compiled from: a map of path to digest. */
  sources: Digest;
  main: Sequence;
  /** Runs once `main` has passed or failed, and cannot change that result. */
  post: Parallel;
  /** Asked when the run has spent its budget. */
  budgetGate: Gate;
}

export type Node = Step | Sequence | Parallel | ForEach;
export type Step = Task | Gate;

/** A node with a place in a list. */
export interface Stage {
  name: string;
  node: Node;
  /** An action that runs first. Unless it passes, the stage is skipped. */
  when?: Task;
  /** The action that returns the files to an earlier snapshot. Only a worktree has one. */
  reset?: Task;
  /** Whether what it said is shown when the run ends. */
  show?: boolean;
  /** Added by the compiler, and not shown among the user's stages. */
  internal?: boolean;
  on: Record<string, Route>;
}

interface StepBase {
  /** A `Spec`. */
  spec: Digest;
  /** The stages whose results its templates read. Only these are handed to it. */
  reads: string[];
}

export interface Task extends StepBase {
  kind: 'agent' | 'command' | 'action';
  /** Passing faults in a row that are tried again before the run pauses. */
  retries: number;
  /** An action that needs only the store, and is over at once. */
  quick?: boolean;
  /** Whether the findings that led to it are meant for the next agent. */
  relays?: boolean;
  /** In a fleet: the capability that its worker must have, in place of the run's. */
  queue?: string;
  /** Of the steps that have this, one runs at a time. */
  exclusive?: boolean;
  /** Asked when the step was cut off, in place of running it again. */
  cutOff?: Gate;
}

export interface Gate extends StepBase {
  kind: 'gate';
  choices: string[];
  /** The answer that a headless run gives. */
  headless?: string;
  remindMs?: number;
  /** The choice is never one that goes on. */
  timeout?: { ms: number; choice: string };
}

export interface Sequence {
  kind: 'sequence';
  stages: Stage[];
  loops: Record<string, Loop>;
  /** The stage whose outputs, and whose waiver, are the list's own. */
  standsFor?: string;
}

export interface Parallel {
  kind: 'parallel';
  stages: Stage[];
  concurrency: number;
  failFast: boolean;
}

export interface ForEach {
  kind: 'for_each';
  /** An action that reports the items. */
  items: Task;
  body: Sequence;
  /** For an item that works in a worktree of its own: the body, between the steps that make and merge that. */
  apart?: Sequence;
  concurrency: number;
  failFast: boolean;
}

export interface Route {
  goto: { stage: string } | 'next' | 'end' | 'fail';
  loop?: string;
  skip?: string[];
  renew?: string[];
  /** First return the files to how they were before this stage first ran. */
  reset?: string;
  continueConversation?: boolean;
  /** A gate's answer takes this route only if it comes with feedback. Otherwise the list fails. */
  needsFeedback?: boolean;
}

export interface Loop {
  max: number;
  /** Ask once one finding has come up this many times. */
  same?: number;
  exhausted: 'ask' | 'fail' | 'continue';
  gate: Gate;
  /** Routes for the gate's choices, beyond the three built in. */
  on: Record<string, Route>;
}

export const ESCALATION_CHOICES = ['retry', 'waive', 'abort'];
export const BUDGET_CHOICES = ['continue', 'abort'];
/** The outcome of a step that changed files which it may not, and the loop that this spends by default. */
export const OUT_OF_SCOPE = 'out_of_scope';
/** The outcome of an agent that finished although the checks that guard its finish still fail. */
export const CHECKS_FAILED = 'checks_failed';
const ADVANCING_OUTCOMES = ['pass', 'success', 'approve'];
export const advances = (outcome: string) => ADVANCING_OUTCOMES.includes(outcome);

export const ITEM_STAGES = { open: 'worktree:open', work: 'worktree:work', merge: 'worktree:merge' };
export const SETUP_STAGE = 'worktree:setup';

/** The user's stages, each container before what is in it. */
export const stagesOf = ({ main, post }: Program) => [main, post].flatMap(stagesIn).filter(({ internal }) => !internal);

export function stagesIn(node: Node): Stage[] {
  return node.kind === 'sequence' || node.kind === 'parallel'
    ? node.stages.flatMap((stage) => [stage, ...stagesIn(stage.node)])
    : [];
}
