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
}

export type Node = Step | Sequence | Parallel | ForEach;
export type Step = Task | Gate;

/** A node with a place in a list. */
export interface Stage {
  name: string;
  node: Node;
  /** An action that runs first. Unless it passes, the stage is skipped. */
  when?: Task;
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
  /** Asked when the step was cut off, in place of running it again. */
  cutOff?: Gate;
}

export interface Gate extends StepBase {
  kind: 'gate';
  choices: string[];
  /** The answer that a headless run gives. */
  headless?: string;
}

export interface Sequence {
  kind: 'sequence';
  stages: Stage[];
  loops: Record<string, Loop>;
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
  concurrency: number;
  failFast: boolean;
}

export interface Route {
  goto: { stage: string } | 'next' | 'end' | 'fail';
  loop?: string;
  skip?: string[];
  renew?: string[];
  continueConversation?: boolean;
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
export const ADVANCING_OUTCOMES = ['pass', 'success', 'approve'];
export const advances = (outcome: string) => ADVANCING_OUTCOMES.includes(outcome);

export const stagesOf = (program: Program) => [...program.main.stages, ...program.post.stages];
