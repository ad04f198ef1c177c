import type { Request, Ticket } from '../program/messages.ts';
import type { Digest } from '../program/program.ts';
import type { Happening, Manifest, RecordEntry } from '../program/record.ts';
import type { StepId } from '../program/state.ts';

/** Everything about runs that is not Temporal's: their text, their records and their owner's requests. */
export interface Store {
  ids(): Promise<string[]>;
  /** Anything may be passed as the id: whoever starts a workflow chooses it. */
  has(id: unknown): Promise<boolean>;
  /** The runs whose record has grown since that time. */
  changedSince(time: number): Promise<string[]>;
  /** Calls the listener with each run whose record grows, until the signal aborts. */
  watch(listener: (id: string) => void, until: AbortSignal): void;
  /** A run is listed once it has its manifest. */
  create(manifest: Manifest): Promise<void>;
  /** The store of a run, which need not exist. */
  run(id: string): RunStore;
  /** Where a run's artifacts go when the user names no place. */
  artifactDir(id: string): string;
}

export interface RunStore {
  manifest(): Promise<Manifest>;
  /** Removes a run that never started. */
  discard(): Promise<void>;

  /** In a fleet: fetches what others have added and, if asked, the run's commits and snapshots. */
  refresh(what?: 'files'): Promise<void>;
  /** In a fleet: sends what has been added here. Until then, nobody else has it, and the record does not. */
  share(more?: Sharing): Promise<void>;

  put(value: unknown): Promise<Digest>;
  get<T>(digest: Digest): Promise<T>;

  append(happening: Happening): Promise<void>;
  /** Each call of the reader gives the entries added since the last. */
  recordReader(): () => Promise<RecordEntry[]>;
  /** The end of the record, from the latest entry that the test accepts, or else all. Entries may be repeated. */
  recordSince(isFirst: (entry: RecordEntry) => boolean): Promise<RecordEntry[]>;
  /** Calls the listener when the run's files may have changed, until the signal aborts. */
  watch(listener: () => void, until: AbortSignal): void;

  /** What people have told the run's agents, oldest first. It is kept apart from the record, which each step would have to read. */
  guidance(): Promise<string[]>;
  guide(text: string): Promise<void>;

  issue(request: Request): Promise<string>;
  /** Anything may be passed as the id: it comes from a signal. */
  ticket(id: unknown): Promise<Ticket | undefined>;
  revoke(id: string): Promise<void>;

  /** Gives the epoch to the first claim, and returns the one that holds it. */
  claimEpoch(epoch: number, claim: EpochClaim): Promise<EpochClaim>;
  currentEpoch(): Promise<(EpochClaim & { epoch: number }) | undefined>;

  /** A folder on this machine, for the step's logs and its shim. */
  stepDir(step: StepId): string;
  /** A folder on this machine, for the workspace's private files. */
  workspaceDir(): string;
}

export interface Sharing {
  /** More files, by path in the run's folder: those that are there, and those that are not, with their text. */
  files?: string[];
  made?: Record<string, string>;
  /** Paths on this machine, each with the one in the run's folder that stands for it on others. */
  paths?: [string, string][];
  withArtifacts?: boolean;
}

export interface EpochClaim {
  /** The first of the Temporal executions that carry the epoch. */
  execution: string;
  ticket: string;
}
