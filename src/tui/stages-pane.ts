import type { LiveRun } from '../runs/live-run.ts';
import type { StepOutput } from '../runs/step-output.ts';
import type { TimelineStep } from '../runs/timeline.ts';
import { note, outputDoc } from './docs.ts';
import { rowDrawer, windowOn } from './draw-tree.ts';
import { createPager, distanceOf, type Doc } from './pager.ts';
import { dim, filled, rule, span, type Line, type Size } from './text.ts';
import { stepOf, treeOf, type TreeRow } from './tree.ts';

/** A rule, and a few lines. */
const MIN_OUTPUT_ROWS = 5;
const MIN_TREE_ROWS = 6;
const SILENCES: Partial<Record<TimelineStep['status'], string>> = {
  running: 'No output yet.',
  waiting: 'It waits for an answer.',
};

/** What a pane draws, and the steps whose output it needs for that. */
export interface Drawn {
  lines: Line[];
  position: string;
  steps?: TimelineStep[];
}

/** The tree, and the output of its chosen row. Until a person chooses one, that is the row at work. */
export function createStagesPane(scope: string | undefined) {
  let tree: { of?: LiveRun; rows: TreeRow[] } = { rows: [] };
  let chosenKey: string | undefined;
  let treeRows = 1;
  let output = {
    step: '',
    pager: createPager({ follows: true }),
    of: undefined as StepOutput | undefined,
    doc: [] as Doc,
  };

  function rowsOf(progress: LiveRun) {
    const parts = ['view', 'timeline', 'itemTitles'] as const;
    if (parts.some((part) => progress[part] !== tree.of?.[part]))
      tree = { of: progress, rows: treeOf(progress, scope) };
    return tree.rows;
  }

  function chosenIndex() {
    const { rows } = tree;
    const startOf = ({ steps, isContainer }: TreeRow) => (isContainer ? 0 : (steps.at(-1)?.startedAt ?? 0));
    const latest = Math.max(...rows.map(startOf));
    const tests = [
      (row: TreeRow) => row.key === chosenKey,
      (row: TreeRow) => row.live && !row.live.isGate,
      (row: TreeRow) => row.live,
      (row: TreeRow) => !row.isContainer && row.status === 'failed',
      (row: TreeRow) => startOf(row) === latest,
    ];
    return tests.map((test) => rows.findIndex(test)).find((index) => index >= 0) ?? 0;
  }

  const chosen = () => tree.rows[chosenIndex()];

  function drawOutput(progress: LiveRun, size: Size): Drawn & { title: Line } {
    rowsOf(progress);
    const row = chosen();
    const step = row && stepOf(row);
    const said = step && progress.outputs.get(step.id);
    if (output.step !== (step?.id ?? ''))
      output = { step: step?.id ?? '', pager: createPager({ follows: true }), of: undefined, doc: [] };
    if (said?.lines.length && said !== output.of)
      Object.assign(output, { of: said, doc: outputDoc(progress.view.id, output.step, said) });
    const doc = !step
      ? note('It has not run.')
      : said?.lines.length === 0
        ? note(SILENCES[step.status] ?? 'No output.')
        : output.doc;
    const title = [span(step?.id ?? row?.name ?? ''), dim(step ? `  ${step.label}` : '')];
    return { ...output.pager.draw(doc, size), title, steps: step && [step] };
  }

  return {
    chosen,
    drawOutput(progress: LiveRun, { columns, rows }: Size): Drawn {
      const { title, lines, ...rest } = drawOutput(progress, { columns, rows: rows - 1 });
      return { ...rest, lines: [[span(' '), ...title], ...lines] };
    },
    scrollOutput: (key: string) => output.pager.press(key),
    draw(progress: LiveRun, { columns, rows: height }: Size): Drawn {
      const rows = rowsOf(progress);
      const hasOutput = height >= Math.min(rows.length, MIN_TREE_ROWS) + MIN_OUTPUT_ROWS;
      // A for-each's items come and go, and the output should not jump with them.
      const wanted = Math.max(rows.length, treeRows);
      treeRows = hasOutput ? Math.min(wanted, height - MIN_OUTPUT_ROWS) : height;
      const at = chosenIndex();
      const { start, end, position } = windowOn(rows.length, at, treeRows);
      const shown = rows.slice(start, end);
      const drawRow = rowDrawer(rows, progress, columns, Date.now());
      const lines = shown.map((row) => drawRow(row, row === rows[at]));
      const steps = shown.flatMap((row) => (row.live && stepOf(row)) ?? []);
      if (!hasOutput) return { lines, position, steps };
      output.pager.press('end');
      const below = drawOutput(progress, { columns, rows: height - treeRows - 1 });
      return {
        lines: [...filled(lines, treeRows), rule(columns, below.title), ...below.lines],
        position,
        steps: [...new Set([...steps, ...(below.steps ?? [])])],
      };
    },
    press(key: string) {
      const distance = distanceOf(key, treeRows);
      if (distance) chosenKey = tree.rows[Math.max(0, Math.min(chosenIndex() + distance, tree.rows.length - 1))]?.key;
      if (key === 'f') chosenKey = undefined;
    },
    isFollowing: () => chosenKey === undefined,
  };
}
