import { join } from 'node:path';
import { GatewalkError, messageOf } from '../../program/errors.ts';
import { isRecord } from '../../program/own.ts';
import { addEntry } from './add-entry.ts';
import { isTaken, type Writer } from './changes.ts';

const FILE = '.mcp.json';
const SERVER = { command: 'gatewalk', args: ['mcp-server'] };
const FRESH = `${JSON.stringify({ mcpServers: { gatewalk: SERVER } }, undefined, 2)}\n`;

function serversIn(text: string) {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new GatewalkError(`is not valid JSON (${messageOf(error).replace(/\s+/g, ' ')})`);
  }
  const servers = isRecord(value) ? (value.mcpServers ?? {}) : undefined;
  if (!isRecord(servers)) throw new GatewalkError('does not hold an object of "mcpServers"');
  return servers;
}

/** Under any name, and however it is started. */
const isOurs = ([name, server]: [string, unknown]) =>
  name === 'gatewalk' || /\bgatewalk\b.*"mcp-server"/.test(JSON.stringify(server));

function withServer(text: string) {
  const note = 'Added the server "gatewalk".';
  if (!text.trim()) return { text: FRESH, note };
  if (Object.entries(serversIn(text)).some(isOurs)) return undefined;
  return { text: addEntry(text, ['mcpServers', 'gatewalk'], SERVER, 'json'), note };
}

export function registerServer(writer: Writer) {
  if (!isTaken(join(writer.dir, FILE))) return writer.create(FILE, FRESH);
  return writer.update(
    FILE,
    withServer,
    `Mend it and run this again, or add to "mcpServers": "gatewalk": ${JSON.stringify(SERVER)}`,
  );
}
