import type { Ending, Via } from './messages.ts';
import type { Digest, Step } from './program.ts';
import type { Repository, Site } from './site.ts';
import type { RuntimeName } from './specs.ts';
import type { Spend, StepId } from './state.ts';
import type { RunStatus } from './summary.ts';

/** A line of a run's append-only record. */
export type RecordEntry = { version: 1; at: number } & Happening;

export type Happening =
  | { type: 'run_opened'; epoch: number; program: Digest }
  | {
      type: 'step_started';
      step: StepId;
      attempt: number;
      stage: string;
      kind: Step['kind'];
      label: string;
      /** What plays it, if it is an agent's. */
      runtime?: RuntimeName;
      model?: string;
    }
  | ({ type: 'step_ended'; step: StepId; attempt: number; stage: string } & StepEnd)
  | { type: 'stage_skipped'; step: StepId; stage: string }
  | { type: 'items_listed'; step: StepId; items: Digest[] }
  | { type: 'gate_opened'; step: StepId; epoch: number; stage: string; text: Digest; tree?: string; artifacts: string }
  | { type: 'steered'; text: Digest; by: string; via: Via }
  /** Something that the engine has to say, and that changes nothing. */
  | { type: 'remark'; text: Digest }
  | { type: 'landed'; commit: string; source: string }
  | { type: 'cleaned'; tree: string; commit: string }
  | {
      type: 'gate_answered';
      step: StepId;
      choice: string;
      data: Digest;
      by: string;
      /** Absent for an automatic answer. */
      via?: Via;
      ticket?: string;
      before?: Standing;
      tree?: string;
      unsteady?: boolean;
    }
  | { type: 'run_closed'; epoch: number; status: RunStatus; spend: Spend; waivers: StepId[]; state: Digest };

export interface StepEnd {
  ending: Ending;
  spend?: Spend;
  /** The workspace as the step found it. */
  before?: Standing;
  /** The tree that it left. */
  tree?: string;
  /** Whether a commit that it made was undone. */
  undone?: boolean;
  /** The ref that it left HEAD on, if that was not the run's. */
  switchedTo?: string;
  /** Whether it is a check that had already passed on this tree, and did not run again. */
  reused?: boolean;
  /** Whether it brought an item's work into the run's own files, which its trees are then of. */
  merged?: boolean;
  /** For a command: the `Script` that ran, so that `land` can put a merged tree to the same check. */
  script?: Digest;
}

export interface Standing {
  tree?: string;
  /** Only where the run may commit. */
  head?: { commit: string; ref: string };
}

/** Who answered a gate in a headless run, or at its timeout. */
export const AUTOMATIC = 'automatic';

/** Where and how a run was launched. The only place that holds its absolute paths. */
export interface Manifest {
  version: 1;
  id: string;
  pipeline: string;
  project: string;
  /** The start of its task. */
  title?: string;
  projectDir: string;
  artifactDir: string;
  site: Site;
  /** `scripted`, or the runtimes of its agents, as in `claude, codex`. */
  runtime: string;
  createdAt: number;
  sessionId?: string;
  fleet?: {
    /** The queue of the home that it was started from. */
    home: string;
    /** Set for a run that can move. */
    pool?: string;
    gitConfig?: Record<string, string>;
  };
  /** The options that it was compiled with, for `resume --reload`. */
  launch: Digest;
}

/** What a run's changes are measured from: the commit that it forked from, or else its first snapshot. */
export function startingTree({ start }: Repository, record: RecordEntry[]): string | undefined {
  if (start) return start.fork;
  const trees = record.map((entry) =>
    entry.type === 'step_ended' ? entry.before?.tree : entry.type === 'gate_opened' ? entry.tree : undefined,
  );
  return trees.find(Boolean);
}
