import { cost, elapsed } from '../program/measures.ts';
import { isLive } from '../program/summary.ts';
import { roundsOf, statusWords } from '../program/wording.ts';
import type { LiveRun } from '../runs/live-run.ts';
import { since } from './draw-tree.ts';
import { dim, gap, mark, span, spread, type Line } from './text.ts';

/** What the run is, how it stands, and what it has used. */
export function drawHeading({ view, timeline }: LiveRun, columns: number, scope?: string): Line[] {
  const { id, status, pipeline, project, title } = view;
  const start = Date.parse(view.createdAt);
  const end = timeline.reduce((last, { endedAt = 0 }) => Math.max(last, endedAt), start);
  const time = isLive(status) ? since(start, Date.now()) : elapsed(end - start);
  const rounds = roundsOf(view, (list) => list === '').join(', ');
  const name = scope ? `${pipeline} › ${scope}` : pipeline;
  return [
    spread(
      [gap(1), mark(status, statusWords(view)), gap(2), span(name, 'bold'), gap(1), dim(id)],
      [span(cost(view)), gap(2), span(time)],
      columns - 1,
    ),
    spread([gap(1), dim(title ? `${project}: ${title}` : project)], [span(rounds, 'yellow')], columns - 1),
  ];
}
