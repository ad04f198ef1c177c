// The marks of both the dashboard and the plain lines. Every command loads this, so it imports only types.
import type { StageStatus } from '../program/state.ts';
import type { RunStatus } from '../program/summary.ts';
import type { FeedEvent } from '../runs/feed.ts';

type Colour = 'green' | 'red' | 'yellow' | 'cyan' | 'dim';

export const MARKS: Record<StageStatus | RunStatus | FeedEvent['type'], [string, Colour]> = {
  pending: ['·', 'dim'],
  running: ['▸', 'cyan'],
  started: ['▸', 'dim'],
  resumed: ['▸', 'cyan'],
  waiting: ['?', 'yellow'],
  gate: ['?', 'yellow'],
  answered: ['→', 'cyan'],
  steered: ['→', 'cyan'],
  passed: ['✓', 'green'],
  failed: ['✗', 'red'],
  cancelled: ['✗', 'red'],
  setback: ['!', 'yellow'],
  waived: ['!', 'yellow'],
  paused: ['‖', 'yellow'],
  skipped: ['-', 'dim'],
  closed: ['■', 'dim'],
};
