import type { News } from '../runs/news.ts';
import { gateHeading, headline } from './describe.ts';
import { owns, type Connection } from './tool.ts';

/** Claude Code drops a notification, or the connection, unless each value is a string. It drops keys that are not identifiers. */
export type ChannelMessage = { content: string; meta: Record<string, string> };

/**
 * What the client is told of a piece of news, if it is for this client.
 * It arrives unasked, so it holds nothing that an agent wrote.
 */
export function messageFor(news: News, connection: Connection): ChannelMessage | undefined {
  const { view } = news;
  const { id, status, project, pipeline } = view;
  const isForAll = !view.sessionId && (news.type === 'gate' || news.type === 'closed');
  if (!isForAll && !owns(connection, view)) return undefined;
  const message = (type: string, severity: 'info' | 'high', content: string, more: ChannelMessage['meta']) => ({
    content,
    meta: { type, severity, run_id: id, ...more },
  });

  switch (news.type) {
    case 'started':
    case 'resumed':
      return message(`pipeline_${news.type}`, 'info', `Run ${id} has ${news.type}.`, { project, pipeline });
    case 'gate': {
      const { gate } = news;
      const content = `${headline(view)} ${gateHeading(gate)} Read it with gatewalk_gate_review.`;
      const more = { stage: gate.stage, gate: gate.id };
      return gate.forAgent
        ? message('agent_gate_pending', 'high', content, { ...more, autonomous: 'true' })
        : message('gate_pending', 'high', content, more);
    }
    case 'closed': {
      const isCalm = status === 'passed' || (status === 'paused' && !view.reason);
      const type = status === 'paused' ? 'pipeline_paused' : 'pipeline_complete';
      return message(type, isCalm ? 'info' : 'high', `${headline(view)} gatewalk_status says more.`, { status });
    }
  }
}
