import type { Grant } from '../../program/guards.ts';
import type { AgentSpec, JsonSchema, RunContext } from '../../program/specs.ts';
import type { Fault } from '../../program/state.ts';
import type { Guarding, Job } from '../../shim/protocol.ts';
import type { Environment } from '../../store/environments.ts';

/** One process of an agent. */
export interface Dispatch {
  spec: AgentSpec;
  context: RunContext;
  stage: string;
  round: number;
  role: string;
  prompt: string;
  /** The conversation to go on with. */
  conversation?: string;
  /** Files that it may write, wherever they are. */
  writable: { output?: string; outputs?: string };
  /** Files and folders outside the workspace that it may read. */
  readable: string[];
  /** The most that this process may spend. */
  maxUsd?: number;
  cwd: string;
  env: Environment;
  /** A folder for the runtime's own files. */
  dir: string;
}

export const ownFiles = ({ writable }: Dispatch) => Object.values(writable).filter((path) => path !== undefined);

/** What is known of a process besides its events. */
export interface Ended {
  schema?: JsonSchema;
  stderr: string;
  timeZone?: string;
}

/** What a process's events add up to. */
export interface Transcript {
  conversation?: string;
  /** Whether the model answered at all. */
  replied: boolean;
  toolCalls: number;
  deniedCalls: number;
  usage?: {
    /** It includes the conversation's earlier processes. Absent if the runtime reports no cost. */
    conversationUsd?: number;
    isGuess?: boolean;
    inputTokens: number;
    outputTokens: number;
    /** Whether the tokens include the earlier processes too. */
    isRunningTotal?: boolean;
  };
  /** Absent if the process never said that it had ended. */
  end?: { kind: 'done'; message: string; result?: unknown } | AgentFailure;
}

export interface AgentFailure extends Omit<Fault, 'detail'> {
  kind: 'failure';
  message: string;
  /** The conversation cannot be used again. */
  conversationLost?: boolean;
  /** The prompt does not fit the model's context. */
  tooLong?: boolean;
}

export const emptyTranscript = (): Transcript => ({ replied: false, toolCalls: 0, deniedCalls: 0 });

/** What a guard, a hook or a failing tool told the agent, for a person who follows the run. */
export const toldLine = (text: string) => `↳ ${text.split('\n', 2).join(' ').slice(0, 300)}`;

/** Longer than any check that a guard runs. */
export const HOOK_TIMEOUT_SECONDS = 24 * 3600;

type Permissions = Pick<RunContext, 'permissionMode'>;

/** What plays an agent. */
export interface Runtime {
  /** Says why it cannot run in this environment, if so. */
  unavailable(env: Environment, context: Permissions): Promise<string | undefined>;
  job(
    dispatch: Dispatch,
  ): Promise<Omit<Job, 'cwd' | 'timeouts' | 'guarding'> & Pick<Guarding, 'settingsFile'> & { grant?: Grant }>;
  read(events: AsyncIterable<unknown>, ended: Ended): Promise<Transcript>;
  /** What an event shows to a person who follows the run. */
  narrate(event: unknown): string[];
}

/**
 * What a pipeline may ask for that not every runtime can enforce. `tool_rules` are such as `Bash(git log:*)`,
 * `user_mcp` is a grant of one of the user's own servers, and `fetch_guard` is `deny_domains` on WebFetch.
 */
export type Feature = 'budget' | 'max_turns' | 'tool_rules' | 'skills' | 'subagents' | 'user_mcp' | 'fetch_guard';

export type Health = [status: 'ok' | 'warning' | 'error' | 'missing', message: string];

/** A runtime that a stage may name. Adding one takes a file like `claude.ts` and a line in `index.ts`. */
export interface AgentCli extends Runtime {
  /** A stage that asks for anything else is refused at launch. */
  enforces: Feature[];
  /** Where a project keeps its instructions for it. They are copied into worktrees. */
  projectFiles: string[];
  /** The project's folders in which it lets no agent write. */
  protectedFolders: string[];
  /** Whether a model is its own: by its name alone, or because it was written beside this runtime's. */
  takesModel(name: string, isWrittenForIt: boolean): boolean;
  /** What its model is given of a result's schema, if anything. */
  schemaForModel(schema: JsonSchema): JsonSchema | undefined;
  /** What `doctor` says of it. */
  examine(env: Environment, context: Permissions): Promise<Health>;
}
