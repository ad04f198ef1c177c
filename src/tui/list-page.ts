import { cost } from '../program/measures.ts';
import { counted, FIRST, inOrder, placeOf } from '../program/wording.ts';
import type { RunView } from '../runs/view.ts';
import { watchRuns } from '../runs/watch-runs.ts';
import type { Desk } from './desk.ts';
import type { Page } from './display.ts';
import { pointer, since, windowOn } from './draw-tree.ts';
import { distanceOf } from './pager.ts';
import { cell, dim, filled, gap, hintLine, mark, rule, span, type Hint, type Line, type Size } from './text.ts';

const HINTS: Hint[] = [
  ['↑↓', 'choose'],
  ['Enter', 'open'],
  ['q', 'leave'],
];

/** All runs, as they change. `done` settles when the signal aborts or a read fails. */
export function openListPage(
  desk: Desk,
  on: { open(id: string): void; leave(): void; wanted?(view: RunView): boolean },
  until: AbortSignal,
): Page & { done: Promise<void> } {
  let runs: RunView[] | undefined;
  let chosen: string | undefined;
  let height = 1;
  const chosenIndex = () => Math.max(0, runs?.findIndex(({ id }) => id === chosen) ?? 0);

  async function follow() {
    const known = new Map<string, RunView>();
    for await (const changed of watchRuns(desk.session, until)) {
      for (const view of changed) if (on.wanted?.(view) ?? true) known.set(view.id, view);
      runs = inOrder(known.values());
      desk.display.redraw();
    }
  }

  function draw({ columns, rows }: Size) {
    if (!runs) return [[dim(' Reading the runs…')], ...desk.drawNotice(columns)];
    const foot = [rule(columns), ...desk.drawNotice(columns), hintLine(HINTS, columns)];
    height = Math.max(1, rows - 2 - foot.length);
    const at = chosenIndex();
    const { start, end, position } = windowOn(runs.length, at, height);
    const lines = runs.slice(start, end).map((view, row) => drawRun(view, start + row === at, columns));
    const counts = FIRST.flatMap((status) => {
      const count = runs?.filter((view) => view.status === status).length;
      return count ? [gap(2), mark(status, `${count} ${status}`)] : [];
    });
    return [
      [span(` ${counted(runs.length, 'run')}`, 'bold'), ...counts],
      rule(columns, [], position ? [dim(position)] : []),
      ...filled(runs.length > 0 ? lines : [[dim(' No runs yet. Try: gatewalk demo')]], height),
      ...foot,
    ];
  }

  return {
    draw,
    done: follow(),
    press({ name }) {
      if (!runs) return;
      desk.tell(undefined);
      const index = chosenIndex() + (distanceOf(name, height) ?? 0);
      chosen = runs[Math.max(0, Math.min(index, runs.length - 1))]?.id;
      if (name === 'enter' && chosen) on.open(chosen);
      if (name === 'q' || name === 'd') on.leave();
    },
  };
}

function drawRun(view: RunView, isChosen: boolean, columns: number): Line {
  const { id, status, pipeline, project, title, gates } = view;
  const at = placeOf(view) || (view.waivers.length > 0 && 'with waivers');
  const isWide = columns >= 110;
  const left = [
    pointer(isChosen),
    ...cell([mark(status, status)], 12),
    span(`${id} `, isChosen ? 'bold' : 'dim'),
    ...cell([span(pipeline, isChosen ? 'bold' : undefined)], isWide ? 16 : 10),
    gap(1),
    span(at ? `${at}  ` : '', gates[0] ? 'yellow' : undefined),
    dim([project, title].filter(Boolean).join(': ')),
  ];
  const spent = cost({ ...view, budgetUsd: undefined });
  const age = since(Date.parse(view.createdAt), Date.now());
  const right = columns >= 70 ? ` ${spent.padStart(8)} ${age.padStart(7)}` : '';
  return [...cell(left, columns - 1 - right.length), dim(right)];
}
