import type { Grant } from '../program/guards.ts';
import { isWithin, pathFrom } from './paths.ts';
import { simpleCommands } from './shell.ts';
import type { ToolCall } from './tool-policy.ts';

/** What stands in for Read, Glob and Grep in a runtime that has only a shell. */
const READERS = new Set(
  `cat head tail nl sed wc ls find rg grep file stat diff sort uniq cut tr
   cd pwd basename dirname realpath echo printf test [ true`.split(/\s+/),
);

/** Why a call is beyond the tools that the agent was given, if it is. */
export function grantRefusal(grant: Grant, { tool, input, cwd }: ToolCall, home?: string): string | undefined {
  if (tool === 'Bash' && grant.shell !== 'any') {
    if (grant.shell === 'none') return 'You have no tools in this stage. Answer from what you were told.';
    const other = simpleCommands(String(input.command), cwd, home).find(
      ({ program }) => program && !READERS.has(program),
    );
    return other && `\`${other.program}\` is refused, as you may only read and search files here. Use cat, rg or ls.`;
  }
  if (tool === 'Edit') {
    const path = pathFrom(cwd, String(input.file_path));
    if (grant.writable.some((place) => isWithin(path, place))) return undefined;
    return grant.writable.length > 0
      ? `${path} is not yours to change. You may write only to: ${grant.writable.join(', ')}`
      : 'You may change no file in this stage.';
  }
  const isForeign = tool.startsWith('mcp__') && !grant.mcpServers.some((name) => tool.startsWith(`mcp__${name}__`));
  return isForeign ? 'This MCP server is not allowed in this stage. Work without it.' : undefined;
}
