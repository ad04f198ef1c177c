import { isRecord } from '../../program/own.ts';
import { emptyTranscript, toldLine, type AgentFailure, type Transcript } from './runtime.ts';

/** The fields that Gatewalk reads from `--output-format stream-json`. Any of them may be absent. */
interface Event {
  type?: string;
  subtype?: string;
  session_id?: string;
  error?: string;
  message?: { content?: string | Block[] };
  rate_limit_info?: { status?: string; resetsAt?: number };
  is_error?: boolean;
  terminal_reason?: string;
  api_error_status?: number;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  usage?: Record<string, number | undefined>;
  modelUsage?: Record<string, { costBasis?: string }>;
  parent_tool_use_id?: string | null;
  permission_denials?: unknown[];
}

interface Block {
  type?: string;
  text?: string;
  name?: string;
  input?: Record<string, unknown>;
  is_error?: boolean;
  content?: unknown;
}

const asEvent = (value: unknown): Event => (isRecord(value) ? value : {});
const blocksOf = ({ message }: Event) => (Array.isArray(message?.content) ? message.content : []);

export async function readClaudeEvents(events: AsyncIterable<unknown>): Promise<Transcript> {
  const transcript = emptyTranscript();
  let apiError: string | undefined;
  let resetsAt: number | undefined;
  let lastReply: Block[] = [];
  for await (const value of events) {
    const event = asEvent(value);
    if (event.type === 'system' && event.subtype === 'init') transcript.conversation = event.session_id;
    if (event.type === 'rate_limit_event') {
      resetsAt = event.rate_limit_info?.status === 'rejected' ? event.rate_limit_info.resetsAt : undefined;
    }
    if (event.type === 'user') lastReply = [];
    if (event.type === 'assistant') {
      if (!event.parent_tool_use_id) lastReply.push(...blocksOf(event));
      apiError = event.error;
      transcript.replied ||= !event.error;
      transcript.toolCalls += blocksOf(event).filter((block) => block.type === 'tool_use').length;
    }
    if (event.type === 'result') {
      transcript.usage = usageOf(event);
      transcript.deniedCalls += event.permission_denials?.length ?? 0;
      // A background task that ends adds a turn and a second result, which must not replace the real one.
      if (transcript.end?.kind !== 'done')
        transcript.end = paidAnswer(event, lastReply) ?? endOf(event, apiError, resetsAt);
    }
  }
  return transcript;
}

function usageOf({ total_cost_usd: conversationUsd, usage = {}, modelUsage = {} }: Event): Transcript['usage'] {
  if (conversationUsd === undefined) return undefined;
  const cached = (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
  return {
    conversationUsd,
    inputTokens: (usage.input_tokens ?? 0) + cached,
    outputTokens: usage.output_tokens ?? 0,
    isGuess: Object.values(modelUsage).some(({ costBasis }) => costBasis === 'unknown'),
  };
}

/** At its budget `claude` reports an error even when the reply that crossed it was the final one. */
function paidAnswer({ terminal_reason: reason }: Event, reply: Block[]): Transcript['end'] {
  const message = reply.flatMap(({ text }) => text ?? []).join('\n');
  const isFinal = reason === 'budget_exhausted' && message !== '' && !reply.some(({ type }) => type === 'tool_use');
  return isFinal ? { kind: 'done', message } : undefined;
}

/** `subtype` says "success" after an API error too, so it is not consulted. */
function endOf(event: Event, apiError: string | undefined, resetsAt: number | undefined): Transcript['end'] {
  // A hook that blocks the prompt ends it as a success with no reason.
  const reason = event.terminal_reason;
  if (event.is_error === false && reason === 'completed') {
    return { kind: 'done', message: event.result ?? '', result: event.structured_output };
  }
  const message = event.result || event.errors?.join('\n') || `claude ended with "${reason}".`;
  return { kind: 'failure', message, ...classify(event, message, apiError, resetsAt) };
}

function classify(
  event: Event,
  message: string,
  apiError?: string,
  resetsAt?: number,
): Omit<AgentFailure, 'kind' | 'message'> {
  if (message.startsWith('No conversation found')) return { cause: 'interrupted', conversationLost: true };
  if (event.terminal_reason?.startsWith('aborted')) return { cause: 'interrupted' };
  if (event.terminal_reason === 'budget_exhausted') return { cause: 'budget' };
  switch (apiError) {
    case 'rate_limit':
      return resetsAt ? { cause: 'usage_limit', until: resetsAt * 1000 } : { cause: 'unavailable' };
    case 'server_error':
    case 'overloaded':
      return { cause: 'unavailable' };
    case 'invalid_request':
      return { cause: 'unusable', conversationLost: true, tooLong: message.startsWith('Prompt is too long') };
    case 'max_output_tokens':
      return { cause: 'unusable' };
    case undefined:
      return { cause: event.subtype === 'error_during_execution' ? 'interrupted' : 'unusable' };
    default:
      // A bad key, no credit, an unknown model, or a refusal that we do not know: trying again would not help.
      return { cause: apiError === 'unknown' && !event.api_error_status ? 'unavailable' : 'blocked' };
  }
}

export function narrateClaudeEvent(value: unknown): string[] {
  const event = asEvent(value);
  if (event.subtype === 'api_retry') return [`The model's API said ${event.error}; trying again`];
  // What a guard, a hook or a failing tool told the agent.
  if (event.type === 'user') {
    const told = blocksOf(event).map(({ is_error: isError, content, text }) =>
      isError ? content : text?.startsWith('Stop hook') && text,
    );
    return told.flatMap((text) => (typeof text === 'string' ? toldLine(text) : []));
  }
  if (event.type !== 'assistant') return [];
  return blocksOf(event).flatMap(({ type, text, name, input = {} }) => {
    if (type !== 'tool_use') return text ? [text] : [];
    const subject = input.command ?? input.pattern ?? input.file_path ?? input.url ?? input.query ?? input.description;
    return [typeof subject === 'string' ? `${name}: ${subject}` : `${name}`];
  });
}
