// How the dashboard and the plain lines both speak of runs. Every command loads this, so it imports only types.
import type { StageStatus } from '../program/state.ts';
import type { RunStatus } from '../program/summary.ts';
import type { FeedEvent } from '../runs/feed.ts';
import type { RunView } from '../runs/view.ts';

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

export const statusWords = ({ status, halting, waivers }: RunView) =>
  halting ? `${status}, to be ${halting}` : waivers.length > 0 ? `${status}, with waivers` : status;

/** The step that a run is at, or stopped at. */
export const placeOf = ({ status, gates, steps, reason }: RunView) =>
  status === 'passed' ? '' : ((gates[0] ?? steps[0])?.id ?? reason?.step ?? '');

export const FIRST: RunStatus[] = ['waiting', 'running', 'paused'];
const rankOf = ({ status }: RunView) => (FIRST.includes(status) ? FIRST.indexOf(status) : FIRST.length);

/** Those that need someone come first, and then the newest. */
export const inOrder = (runs: Iterable<RunView>) =>
  [...runs].sort((a, b) => rankOf(a) - rankOf(b) || Date.parse(b.createdAt) - Date.parse(a.createdAt));
