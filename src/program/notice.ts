import type { RunStatus } from './summary.ts';

export interface NotificationSettings {
  desktop: boolean;
  cmux: boolean;
  /** Each value is itself, or `$NAME` for a variable of the run's environment. */
  webhook?: { url: string; secret?: string };
  command?: string;
}

/** Word that a run needs someone, has ended, or could not be started by its schedule. A webhook and a command are given it as it is here. */
export interface Notice {
  version: 1;
  /** The same in every try, so that a receiver can drop a repeat. */
  id: string;
  event: 'gate' | 'reminder' | 'not_started' | Exclude<RunStatus, 'running' | 'waiting'>;
  at: string;
  run: string | null;
  pipeline: string;
  project: string;
  title: string;
  body: string;
  gate?: { id: string; choices: string[] };
  costUsd: number;
}

/** One notice on its way through one channel. */
export interface Delivery {
  run: string;
  /** A `Notice` in the run's store. */
  notice: string;
  /** The `RunContext` that has the settings. */
  context: string;
  channel: keyof NotificationSettings;
  key: string;
}
