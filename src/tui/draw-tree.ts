import { dollars, elapsed } from '../program/measures.ts';
import { namesIn } from '../program/state.ts';
import { isLive } from '../program/summary.ts';
import { counted } from '../program/wording.ts';
import { itemOf } from '../runs/item-titles.ts';
import type { LiveRun } from '../runs/live-run.ts';
import type { TimelineStep } from '../runs/timeline.ts';
import { cell, dim, gap, mark, span, widthOf, type Line } from './text.ts';
import { stepOf, type TreeRow } from './tree.ts';

const TIME_COLUMNS = 8;
const COST_COLUMNS = 9;

/** A clock that still runs moves in whole seconds. */
export const since = (start: number, now: number) => elapsed(Math.max(0, Math.floor((now - start) / 1000) * 1000));

/** Which entries of a list to show, with the chosen one in the middle. */
export function windowOn(length: number, chosen: number, rows: number) {
  const start = Math.max(0, Math.min(chosen - Math.floor(rows / 2), length - rows));
  const end = Math.min(length, start + rows);
  return { start, end, position: length > rows ? `${start + 1}-${end} of ${length}` : '' };
}

export const pointer = (isChosen: boolean) => span(isChosen ? '› ' : '  ', 'cyan');

/** Gives the function that draws a row, with columns as wide as all the rows need. */
export function rowDrawer(rows: TreeRow[], { view, outputs }: LiveRun, columns: number, now: number) {
  const widest = rows.reduce((most, { depth, name }) => Math.max(most, 2 * depth + widthOf([span(name)])), 0);
  const nameColumns = 2 + Math.min(widest, Math.floor(columns * 0.3));
  const [timeColumns, costColumns] = [
    columns >= 50 ? TIME_COLUMNS : 0,
    view.costUsd && columns >= 70 ? COST_COLUMNS : 0,
  ];

  return (row: TreeRow, isChosen: boolean): Line => {
    const { depth, name, status, steps } = row;
    const isIdle = status === 'pending' || status === 'skipped';
    const title = span(name, isChosen ? 'bold' : isIdle ? 'dim' : undefined);
    const usd = steps.reduce((sum, { costUsd }) => sum + costUsd, 0);
    const details = detailsOf(row, outputs.get(row.live?.id ?? '')?.latest, now);
    return [
      pointer(isChosen),
      ...cell([gap(2 * depth), mark(status), title], nameColumns),
      ...cell(
        details.flatMap((each) => [gap(2), each]),
        columns - nameColumns - timeColumns - costColumns - 3,
      ),
      dim(timeColumns ? timeOf(steps, isLive(view.status) ? now : 0).padStart(timeColumns) : ''),
      dim(costColumns && usd ? dollars(usd).padStart(costColumns) : ''),
    ];
  };
}

/** How long at least one of the steps was going. Those that have not ended go on until `now`. */
function timeOf(steps: TimelineStep[], now: number) {
  let [total, reached] = [0, 0];
  for (const { startedAt, endedAt = now } of steps) {
    total += Math.max(0, endedAt - Math.max(startedAt, reached));
    reached = Math.max(reached, endedAt);
  }
  return steps.length === 0 ? '' : reached === now ? since(0, total) : elapsed(total);
}

function detailsOf(row: TreeRow, doing: string | undefined, now: number): Line {
  const { status, live, isContainer } = row;
  const step = isContainer ? undefined : stepOf(row);
  const id = live?.id ?? step?.id ?? '';
  const round = Number(/#(\d+)$/.exec(id)?.[1]);
  const lead = [
    itemOf(id) && span(namesIn(id).at(-1) ?? ''),
    round > 1 && span(`round ${round}`, 'yellow'),
    ...row.notes.map((note) => span(note, isContainer ? undefined : 'yellow')),
    (status === 'skipped' || status === 'waived') && span(status, status === 'waived' ? 'yellow' : 'dim'),
  ].filter((each) => typeof each === 'object');

  if (live?.isGate) return [...lead, span('waits for an answer', 'yellow')];
  if (live?.retryAt && Date.parse(live.retryAt) > now)
    return [...lead, span(`tried again in ${since(now, Date.parse(live.retryAt))}: ${live.problem}`, 'yellow')];
  if (!step || status === 'skipped') return lead;
  if (step.attempts > 1) lead.push(span(`attempt ${step.attempts}`, 'yellow'));
  if (live) return [...lead, step.id === live.id ? (doing ? span(doing) : dim(step.label)) : dim('starting')];
  const words = [
    step.status === 'stopped' ? 'stopped' : step.outcome,
    step.answeredBy && `by ${step.answeredBy}`,
    step.status === 'failed' && step.findings && counted(step.findings, 'finding'),
  ];
  return [...lead, span(words.filter(Boolean).join(', '), step.status === 'failed' ? 'red' : 'dim')];
}
