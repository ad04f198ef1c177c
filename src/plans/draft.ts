import type { Block } from './blocks.ts';
import type { PlanFormat, PlanTask } from './plan.ts';

/** A task as its format gives it, before it is checked and set among the others. */
export interface Draft extends Omit<PlanTask, 'depends_on' | 'stack'> {
  blocks: Block[];
}

/** `task` waits for `on`. */
export interface Wait {
  task: Draft;
  on: Draft[];
  /** Where the plan says so. Without it the wait is inferred, and gives way if it would close a cycle. */
  line?: number;
}

/** What a format's reader finds. */
export interface Reading {
  format: PlanFormat;
  context: string;
  drafts: Draft[];
  waits: Wait[];
  /** The tasks that wait for all that stand before them. */
  inOrder: Draft[];
}
