import { cost, elapsed } from '../program/measures.ts';
import { figure } from '../program/wording.ts';
import { SEVERITIES, type Cost, type RunFigures, type Stats, type Verdict } from '../runs/stats/types.ts';
import { printTable, type Columns } from './format-table.ts';
import { type Screen } from './terminal.ts';

const SHOWN_DAYS = 14;

const percent = (rate: number | null) => (rate === null ? '-' : `${Math.round(rate * 100)}%`);
const mean = (value: number | null) => value?.toFixed(1) ?? '-';
const some = (count: number) => (count === 0 ? '-' : String(count));
const time = (ms: number) => (ms === 0 ? '-' : elapsed(ms));
const money = (figures: Cost) => (figures.costUsd === 0 ? '-' : cost({ runtime: '', ...figures }));

function printFigures<Row>(out: Screen, rows: Row[], names: Columns<Row>, figures: Columns<Row>) {
  if (rows.length === 0) return;
  printTable(out, rows, names, figures);
  out.line();
}

const RUN_COLUMNS: Columns<RunFigures> = {
  RUNS: ({ runs }) => runs,
  PASSED: ({ passed }) => passed,
  FAILED: ({ failed }) => failed,
  'FIRST PASS': ({ firstPassRate }) => percent(firstPassRate),
  ROUNDS: ({ meanRounds }) => mean(meanRounds),
  WORKING: ({ workingMs }) => time(workingMs),
  WAITING: ({ waitingMs }) => time(waitingMs),
  COST: money,
};

function findingsOf({ findings, counts }: Verdict) {
  const parts = SEVERITIES.flatMap((severity) => (counts?.[severity] ? `${counts[severity]} ${severity}` : []));
  return parts.join(', ') || findings;
}

function printPipeline(out: Screen, { checkpoints, stages }: Stats, name: string) {
  const isOurs = ({ pipeline }: { pipeline: string }) => pipeline === name;
  const ours = checkpoints.filter(isOurs);
  if (stages.some(isOurs)) out.line(out.paint('bold', name));
  printFigures(
    out,
    ours,
    { CHECKPOINT: (row) => row.name, KIND: ({ kind }) => kind },
    {
      DECIDED: ({ decisions }) => decisions,
      STOPPED: ({ stopped }) => stopped,
      RATE: ({ stopRate }) => percent(stopRate),
      FINDINGS: ({ findings }) => some(findings),
      ...(ours.some(({ kind }) => kind === 'report') && { BLOCKERS: ({ blocker }) => some(blocker) }),
      ...(ours.some(({ automatic }) => automatic > 0) && { AUTOMATIC: ({ automatic }) => some(automatic) }),
      WAITING: ({ waitingMs }) => time(waitingMs),
    },
  );
  printFigures(
    out,
    stages.filter(isOurs),
    { STAGE: ({ stage }) => stage },
    {
      REACHED: ({ reached }) => reached,
      'FIRST PASS': ({ firstPassRate }) => percent(firstPassRate),
      ROUNDS: ({ meanRounds }) => mean(meanRounds),
      RETRIES: ({ retries }) => some(retries),
      WAIVED: ({ waived }) => some(waived),
      WORKING: ({ workingMs }) => time(workingMs),
      COST: money,
    },
  );
}

export function printStats(out: Screen, stats: Stats) {
  const { total, pipelines, days, models, verdicts } = stats;
  const rows = pipelines.length > 1 ? [...pipelines, { pipeline: '(all)', ...total }] : pipelines;
  printFigures(out, rows, { PIPELINE: ({ pipeline }) => pipeline }, RUN_COLUMNS);
  for (const { pipeline } of pipelines) printPipeline(out, stats, pipeline);
  printFigures(
    out,
    models,
    { MODEL: ({ model }) => model },
    {
      STEPS: ({ steps }) => steps,
      'TOKENS IN': ({ inputTokens }) => figure(inputTokens),
      'TOKENS OUT': ({ outputTokens }) => figure(outputTokens),
      WORKING: ({ workingMs }) => time(workingMs),
      COST: money,
    },
  );
  if (days.length > 1) printFigures(out, days.slice(-SHOWN_DAYS), { DAY: ({ day }) => day }, RUN_COLUMNS);
  printFigures(
    out,
    verdicts,
    { 'LATEST VERDICTS': ({ verdict }) => verdict, RUN: ({ run }) => run, STEP: ({ step }) => step },
    { FINDINGS: findingsOf },
  );
}
