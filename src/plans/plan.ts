import type { Problem } from '../program/problem.ts';

export type PlanFormat = 'sdd' | 'superpowers' | 'spec-kit' | 'single';

export type Stack = 'java' | 'nestjs' | 'python' | 'flutter' | 'angular' | 'agentic-ai' | 'general';

export interface PlanTask {
  /** Unique in its plan. */
  id: string;
  title: string;
  /** The task's own Markdown. With the plan's context, it is all that its implementer sees. */
  text: string;
  /** The files, folders and globs that it writes. Empty when they are not known. */
  files: string[];
  depends_on: string[];
  done: boolean;
  stack: Stack;
  /** A shell command that must exit 0 once the task is done, or ''. */
  verify: string;
  /** From 1. */
  line: number;
}

export interface Plan {
  /** Undefined when the document is not a plan. */
  format: PlanFormat | undefined;
  title: string;
  /** What binds every task. */
  context: string;
  tasks: PlanTask[];
  problems: Problem[];
}
