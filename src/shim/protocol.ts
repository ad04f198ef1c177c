import type { Timeouts } from '../program/specs.ts';
import type { ProcessId } from './process-table.ts';

/** The files of a launch: one process, started once, under one shim. */
export const LAUNCH_FILES = {
  claim: 'claim.json',
  output: 'output.log',
  exit: 'exit.json',
  /** Touched by each activity that attends the shim. */
  attended: 'attended',
};

export const MAX_OUTPUT_BYTES = 4 * 2 ** 30;
export const TAIL_BYTES = 64 * 1024;

/** A process to run. It reaches the shim on standard input, so its environment is never in a step's folder. */
export interface Job {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  stdin?: string;
  timeouts: Timeouts;
  /** Set for a process that prints a JSON event on each line. Its standard error is then kept out of the log. */
  events?: {
    /** The `type` of its last event. If it lingers after that, it is stopped. */
    last: string;
    /** The signal on which it ends in good order. */
    stopSignal: NodeJS.Signals;
  };
}

export interface Order {
  job: Job;
  dir: string;
  mark: string;
  unattendedMs: number;
}

export interface Claim {
  version: 1;
  shim: ProcessId;
  mark: string;
  /** The step's attempt that started it. */
  attempt: number;
}

export interface Exit {
  version: 1;
  reason: 'exited' | 'lingered' | 'stopped' | 'timeout' | 'idle' | 'too_much_output' | 'not_started' | 'lost';
  code: number | null;
  signal: NodeJS.Signals | null;
  elapsedMs: number;
  /** The last `TAIL_BYTES` of each stream, and of both as they came. */
  stdout: string;
  stderr: string;
  output: string;
}
