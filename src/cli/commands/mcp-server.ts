import { serveMcp } from '../../mcp/server.ts';
import { openSession } from '../../runs/session.ts';
import { inert, stderr } from '../terminal.ts';

export async function mcpServer() {
  const session = await openSession((message) => stderr.line(inert(message)), 'mcp');
  await serveMcp(session, process.stdin, process.stdout);
}
