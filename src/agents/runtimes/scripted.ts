import { GatewalkError } from '../../program/errors.ts';
import { isRecord, own } from '../../program/own.ts';
import type { ScriptedReply } from '../../program/specs.ts';
import { builtFile } from '../../store/package.ts';
import { emptyTranscript, type Dispatch, type Runtime } from './runtime.ts';

export interface Script {
  reply: ScriptedReply;
  writable: Dispatch['writable'];
}

export type ScriptedEvent = { type: 'wrote'; path: string } | { type: 'result'; message: string; result?: unknown };

const asEvent = (value: unknown) => (isRecord(value) ? (value as ScriptedEvent) : undefined);

/** Plays replies and file edits from a scenario. It calls no model, and each line that it shows says so. */
export const scripted: Runtime = {
  unavailable: async () => undefined,

  async job({ context, stage, round, writable, env }) {
    const replies = own(context.scenario ?? {}, stage) ?? [];
    const reply = replies[round - 1] ?? replies.at(-1);
    if (!reply) throw new GatewalkError(`The scenario has no reply for "${stage}".`);
    return {
      command: process.execPath,
      args: [builtFile('scripted-agent.js')],
      stdin: JSON.stringify({ reply, writable } satisfies Script),
      env,
      events: { last: 'result', stopSignal: 'SIGTERM' },
    };
  },

  async read(events) {
    const transcript = emptyTranscript();
    for await (const value of events) {
      const event = asEvent(value);
      if (event?.type === 'wrote') transcript.toolCalls += 1;
      if (event?.type === 'result') transcript.end = { kind: 'done', message: event.message, result: event.result };
    }
    return transcript;
  },

  narrate(value) {
    const event = asEvent(value);
    return event ? [`[scripted] ${event.type === 'wrote' ? `Write: ${event.path}` : event.message}`] : [];
  },
};
