import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { HookAnswer, HookInput } from '../../shim/hook-server.ts';

// The process behind each of `codex`'s hooks, which can only be commands. It puts the call to the shim in the guards' terms.
const REFUSED = 2;
const PATCHED_FILE = /^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm;

const url = readFileSync(process.argv[2] ?? '', 'utf8');
const { hook_event_name: event, tool_name: tool, tool_input: input, cwd } = (await json(process.stdin)) as HookInput;

function calls(): [tool: string, input: HookInput['tool_input']][] {
  if (tool === 'view_image') return [['Read', { file_path: input.path }]];
  if (tool === 'spawn_agent') return [['Agent', {}]];
  if (/^(?:list|read)_mcp_resource/.test(tool)) return [[`mcp__${String(input.server).replace(/\W/g, '_')}__`, input]];
  if (tool !== 'apply_patch') return [[tool, input]];
  const files = [...String(input.command).matchAll(PATCHED_FILE)];
  const isGone = (index: number) => files[index]?.[1] === 'Delete File' || files[index + 1]?.[1] === 'Move to';
  return files
    .filter((_, index) => event === 'PreToolUse' || !isGone(index))
    .map(([, , path = '']) => ['Edit', { file_path: path.trim() }]);
}

for (const [name, given] of calls()) {
  const body: HookInput = { hook_event_name: event, tool_name: name, tool_input: given, cwd };
  const sent = request(url, { method: 'POST', agent: false }).end(JSON.stringify(body));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`The guards answered ${response.statusCode}`);
  const answer = (await json(response)) as HookAnswer;
  const reason = answer.reason ?? answer.hookSpecificOutput?.permissionDecisionReason;
  if (reason) {
    console.error(reason);
    process.exitCode = REFUSED;
    break;
  }
}
