import { orNothing } from '../../program/or-nothing.ts';
import { isRecord } from '../../program/own.ts';
import type { JsonSchema } from '../../program/specs.ts';
import type { GuardEvent } from '../../shim/protocol.ts';
import { parseLine } from '../../store/line-reader.ts';
import { withoutFillers } from '../strict-schema.ts';
import { emptyTranscript, toldLine, type AgentFailure, type Ended, type Transcript } from './runtime.ts';

/** The fields that Gatewalk reads from `exec --json`. A call that a guard refused is not among its events, so the shim adds its own. */
interface Event extends Partial<Omit<GuardEvent, 'type'>> {
  type?: string;
  thread_id?: string;
  message?: string;
  error?: { message?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
  item?: Item;
}

interface Item {
  type?: string;
  text?: string;
  message?: string;
  command?: string;
  exit_code?: number | null;
  status?: string;
  changes?: { path: string; kind: string }[];
  server?: string;
  tool?: string;
  query?: string;
  error?: { message?: string } | null;
}

const TOOL_ITEMS = ['command_execution', 'file_change', 'mcp_tool_call', 'web_search'];
const MINUTE_MS = 60_000;
const UNKNOWN_RESET_MS = 15 * MINUTE_MS;
const PASSING =
  /(?:last status:|unexpected status) (?:408|429|5\d\d)|high demand|at capacity|overloaded|rate limit|stream disconnected|connection failed|error while reading|timed out/i;

const asEvent = (value: unknown): Event => (isRecord(value) ? value : {});

export async function readCodexEvents(events: AsyncIterable<unknown>, ended: Ended): Promise<Transcript> {
  const transcript = emptyTranscript();
  let thread: string | undefined;
  let message = '';
  for await (const value of events) {
    const { type, thread_id: id, item, usage, error, hook } = asEvent(value);
    thread = id ?? thread;
    if (type === 'guard' || (item && item.type !== 'error')) transcript.replied = true;
    if (hook === 'before_tool') transcript.deniedCalls += 1;
    if (hook === 'before_tool' || (type === 'item.started' && TOOL_ITEMS.includes(item?.type ?? ''))) {
      transcript.toolCalls += 1;
      // What it said on its way to a tool is not its last word.
      message = '';
    }
    if (item?.type === 'agent_message') message = item.text ?? '';
    if (type === 'turn.failed') transcript.end = failureOf(error?.message ?? 'codex failed.', ended);
    if (type === 'turn.completed') {
      const { input_tokens: inputTokens = 0, output_tokens: outputTokens = 0 } = usage ?? {};
      transcript.usage = { inputTokens, outputTokens, isRunningTotal: true };
      transcript.replied ||= outputTokens > 0;
      transcript.end = { kind: 'done', message, result: ended.schema && resultOf(message, ended.schema) };
    }
  }
  const refusal = /^Error: (?:thread|turn)\/.*/m.exec(ended.stderr)?.[0];
  if (refusal) transcript.end ??= failureOf(refusal, ended);
  // A thread that the model has not yet answered in may lack the role.
  return { ...transcript, conversation: transcript.replied ? thread : undefined };
}

/** `codex` does not check the message against the schema that it was given. */
function resultOf(message: string, schema: JsonSchema): unknown {
  const text = message.trim().replace(/^```\w*\r?\n([^]*)```$/, '$1');
  return withoutFillers(parseLine(text), schema);
}

/** Its errors have no codes, only words. */
function failureOf(message: string, { timeZone }: Ended): AgentFailure {
  const failure = { kind: 'failure', message } as const;
  if (/no rollout found/.test(message)) return { ...failure, cause: 'interrupted', conversationLost: true };
  if (/input_too_large/.test(message)) return { ...failure, cause: 'unusable', tooLong: true };
  if (/ran out of room/.test(message)) return { ...failure, cause: 'unusable', conversationLost: true, tooLong: true };
  if (/hit your usage limit/.test(message))
    return { ...failure, cause: 'usage_limit', until: resetTime(message, timeZone) };
  // A bad key, no credit, an unknown model, or a refusal that we do not know: trying again would not help.
  return { ...failure, cause: PASSING.test(message) ? 'unavailable' : 'blocked' };
}

/** As in "try again at 2:45 PM" or "at Jan 5th, 2027 1:45 PM", on the agent's own clock and without the seconds. */
function resetTime(message: string, timeZone: string | undefined): number {
  const [, day, time] = /try again at (?:(\w{3} \d+\w\w, \d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const now = new Date();
  const clock = orNothing(() => now.toLocaleString('en-US', { timeZone }));
  const date = day?.replace(/\w\w,/, ',') ?? clock?.split(',')[0];
  const wait = Date.parse(`${date} ${time} UTC`) + MINUTE_MS - Date.parse(`${clock} UTC`);
  return now.getTime() + (wait > 0 ? wait : UNKNOWN_RESET_MS);
}

export function narrateCodexEvent(value: unknown): string[] {
  const { type, item, message, reason } = asEvent(value);
  if (type === 'guard') return [toldLine(reason ?? '')];
  if (type === 'error') return message?.startsWith('Reconnecting') ? [message] : [];
  if (type === 'item.started' && item) return callsOf(item);
  if (type !== 'item.completed' || !item) return [];
  if (item.type === 'web_search') return [`WebSearch: ${item.query}`];
  if (item.type === 'agent_message' || item.type === 'error') return [item.text ?? item.message ?? ''];
  if (item.status !== 'failed') return [];
  return [toldLine(item.error?.message ?? (item.exit_code ? `Exit code ${item.exit_code}` : 'It failed.'))];
}

function callsOf({ type, command = '', changes = [], server, tool }: Item): string[] {
  if (type === 'command_execution') return [`Bash: ${command.replace(/^\S+ -l?c (?:'([^']*)'|(.*))$/s, '$1$2')}`];
  if (type === 'mcp_tool_call') return [`mcp__${server}__${tool}`];
  return changes.map(({ kind, path }) => `${{ add: 'Write', delete: 'Delete' }[kind] ?? 'Edit'}: ${path}`);
}
