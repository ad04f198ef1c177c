import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ToolCall } from '../guards/tool-policy.ts';
import { messageOf } from '../program/errors.ts';

/** Each gives the words that go back to the agent, or nothing to let it go on. */
export interface Hooks {
  greeted(): void;
  beforeTool(call: ToolCall): string | undefined;
  afterEdit(call: ToolCall): Promise<string | undefined>;
  beforeFinish(): Promise<string | undefined>;
}

export interface HookInput {
  hook_event_name: string;
  tool_name: string;
  tool_input: Record<string, unknown>;
  cwd: string;
}

export interface HookAnswer {
  decision?: 'block';
  reason?: string;
  hookSpecificOutput?: { hookEventName: string; permissionDecision: 'deny'; permissionDecisionReason: string };
}

export type HookServer = Awaited<ReturnType<typeof openHookServer>>;

/** Listens on loopback for an agent's HTTP hooks. `serve` gives their URL, and only its holder can call them. */
export async function openHookServer() {
  const path = `/${randomUUID()}`;
  let hooks: Hooks | undefined;
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    const served = request.url === path && hooks;
    if (!served) return void response.writeHead(404).end();
    json(request)
      .then((input) => answer(served, input as HookInput))
      .then((body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body)))
      // The hooks are set to block when they fail.
      .catch((error: unknown) => response.writeHead(500).end(messageOf(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    serve(given: Hooks) {
      hooks = given;
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
    },
  };
}

async function answer(
  hooks: Hooks,
  { hook_event_name: event, tool_name: tool, tool_input: input, cwd }: HookInput,
): Promise<HookAnswer> {
  if (event === 'UserPromptSubmit') hooks.greeted();
  if (event === 'PreToolUse') {
    // After a structured result the Stop hook's answer is ignored, so that is where such an agent finishes.
    const reason = tool === 'StructuredOutput' ? await hooks.beforeFinish() : hooks.beforeTool({ tool, input, cwd });
    return reason
      ? { hookSpecificOutput: { hookEventName: event, permissionDecision: 'deny', permissionDecisionReason: reason } }
      : {};
  }
  const reason =
    event === 'PostToolUse'
      ? await hooks.afterEdit({ tool, input, cwd })
      : event === 'Stop' && (await hooks.beforeFinish());
  return reason ? { decision: 'block', reason } : {};
}
