import type { Guards } from '../program/guards.ts';
import type { Timeouts } from '../program/specs.ts';
import type { WorkspaceAddress } from '../workspace/workspace.ts';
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
    last: string | string[];
    /** A field and its value, in an event that comes only after its first hook, if its hooks have loaded. */
    guardedBy?: [string, string];
    /** The signal on which it ends in good order. */
    stopSignal: NodeJS.Signals;
  };
  guarding?: Guarding;
}

export interface Guarding {
  guards: Guards;
  /** The folders that path rules start from. */
  roots: string[];
  workspace?: WorkspaceAddress;
  /** Holds `HOOK_URL`. Absent for a runtime that has no hooks. */
  settingsFile?: string;
}

/** A line that the shim adds to an agent's log when a guard turns it back. */
export interface GuardEvent {
  type: 'guard';
  hook: 'before_tool' | 'after_edit' | 'before_finish';
  reason: string;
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
  reason:
    'exited' | 'lingered' | 'stopped' | 'timeout' | 'idle' | 'too_much_output' | 'not_started' | 'lost' | 'unguarded';
  code: number | null;
  signal: NodeJS.Signals | null;
  elapsedMs: number;
  /** The last `TAIL_BYTES` of each stream, and of both as they came. */
  stdout: string;
  stderr: string;
  output: string;
  /** Set once an agent's work has been put to the checks that come before finishing. */
  finish?: { failure?: string };
}
