import type { StageStatus } from '../../../program/state.ts';
import type { RunStatus } from '../../../program/summary.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';

export type Status = RunStatus | StageStatus | TimelineStep['status'];

/** Each has a shape of its own, so that colour is never the only sign. */
const SHAPES: Record<Status, string> = {
  pending: '',
  running: 'M8 1.5a6.5 6.5 0 0 1 6.5 6.5',
  waiting: 'M8 4.8V8l2.2 1.4',
  paused: 'M6.4 5.6v4.8M9.6 5.6v4.8',
  passed: 'M5.2 8.2l1.9 1.9 3.7-4',
  failed: 'M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  cancelled: 'M4 12l8-8',
  stopped: 'M6.5 6.5h3v3h-3z',
  skipped: 'M5.4 8h5.2',
  waived: 'M8 4.8v3.6M8 11v.1',
};

export const Mark = ({ status }: { status: Status }) => (
  <svg className={`mark ${status}`} viewBox="0 0 16 16" role="img" aria-label={status}>
    <circle cx="8" cy="8" r="6.5" />
    <path d={SHAPES[status]} />
  </svg>
);

export const Badge = ({ status, words = status }: { status: Status; words?: string }) => (
  <span className={`badge ${status}`}>
    <span aria-hidden>
      <Mark status={status} />
    </span>
    {words}
  </span>
);
