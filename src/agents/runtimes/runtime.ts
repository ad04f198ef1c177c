import type { AgentSpec, RunContext } from '../../program/specs.ts';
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

/** What a process's events add up to. */
export interface Transcript {
  conversation?: string;
  /** Whether the model answered at all. */
  replied: boolean;
  toolCalls: number;
  deniedCalls: number;
  /** `conversationUsd` includes the conversation's earlier processes. The tokens do not. */
  usage?: { conversationUsd: number; inputTokens: number; outputTokens: number; isGuess?: boolean };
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

/** An agent CLI. Adding one takes a file like `claude.ts` and a line in `index.ts`. */
export interface Runtime {
  /** Says why it cannot run in this environment, if so. */
  unavailable(env: Environment): Promise<string | undefined>;
  job(dispatch: Dispatch): Promise<Omit<Job, 'cwd' | 'timeouts' | 'guarding'> & Pick<Guarding, 'settingsFile'>>;
  read(events: AsyncIterable<unknown>): Promise<Transcript>;
  /** What an event shows to a person who follows the run. */
  narrate(event: unknown): string[];
}
