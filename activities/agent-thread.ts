import type { AgentFailure, Transcript } from '../src/agents/runtimes/runtime.ts';
import type { Standing } from '../src/program/record.ts';
import type { AgentSpec } from '../src/program/specs.ts';
import { addSpend, NO_SPEND, type Spend } from '../src/program/state.ts';
import type { Exit } from '../src/shim/protocol.ts';
import { duration } from '../src/shim/script-job.ts';
import type { Reply } from './agent-reply.ts';

export interface Conversation {
  id: string;
  /** What has been counted of it. */
  counted: Spend;
}

/** Where a step stands between two of its agent's processes. */
export interface Thread {
  conversation?: Conversation;
  /** Whether the conversation is known to hold this step's prompt. */
  briefed: boolean;
  /** The workspace before the first process that may have changed it. */
  touched?: Standing;
  /** Set once the model has refused the task as too long. */
  taskByFile?: boolean;
  replies: Reply[];
  /** What the replies so far lack. */
  problems?: string[];
  elapsedMs: number;
}

export const withoutConversation = (thread: Thread): Thread => ({
  ...thread,
  conversation: undefined,
  briefed: false,
  replies: [],
  problems: undefined,
});

/** What one process spent. A resumed one reports the cost of its whole conversation. */
export function account(
  before: Conversation | undefined,
  transcript: Transcript,
): { conversation?: Conversation; spend: Spend } {
  const { conversation: id = before?.id, usage, replied } = transcript;
  const counted = before && before.id === id ? before.counted : NO_SPEND;
  const added = (key: 'inputTokens' | 'outputTokens') =>
    Math.max(0, (usage?.[key] ?? 0) - (usage?.isRunningTotal ? counted[key] : 0));
  const spend = {
    usd: Math.max(0, (usage?.conversationUsd ?? 0) - counted.usd),
    inputTokens: added('inputTokens'),
    outputTokens: added('outputTokens'),
    unpriced: replied && (usage?.conversationUsd === undefined || usage.isGuess) ? 1 : 0,
  };
  return { conversation: id === undefined ? undefined : { id, counted: addSpend(counted, spend) }, spend };
}

/** How a process ended. What the shim saw comes first: a stopped agent reports only that it was aborted. */
export function endOf(
  { timeouts, runtime }: AgentSpec,
  exit: Exit,
  reported: Transcript['end'],
  needsFinish: boolean,
): NonNullable<Transcript['end']> {
  const failure = (cause: AgentFailure['cause'], message: string) => ({ kind: 'failure', cause, message }) as const;
  if (exit.reason === 'unguarded') {
    return failure(
      'blocked',
      `${runtime} did not load Gatewalk's hooks, so no guard would hold. A managed setting may forbid them.`,
    );
  }
  if (reported?.kind === 'done') {
    return needsFinish && !exit.finish
      ? failure('interrupted', 'The agent was cut off before its work was checked.')
      : reported;
  }
  switch (exit.reason) {
    case 'timeout':
      return failure('unusable', `The agent was stopped at its timeout of ${duration(timeouts.totalMs)}.`);
    case 'too_much_output':
      return failure('unusable', 'The agent was stopped for printing too much.');
    case 'idle':
      return failure('unavailable', `The agent was silent for ${duration(timeouts.idleMs ?? 0)}.`);
    case 'not_started':
      return failure('blocked', `The agent could not start: ${exit.stderr}`);
    case 'stopped':
    case 'lost':
      return failure('interrupted', 'The agent was cut off.');
    case 'exited':
    case 'lingered':
      if (reported) return reported;
      // With no event at all it refused its arguments or its settings, and will do so again.
      if (exit.code === 1 && !exit.stdout.trim())
        return failure('blocked', exit.stderr.trim() || 'The agent exited at once.');
      return failure(
        'interrupted',
        `The agent ended early (${exit.signal ?? `exit ${exit.code}`}). ${exit.stderr.slice(-2000)}`.trim(),
      );
  }
}
