import { addSpend, NO_SPEND, type Spend } from '../../program/state.ts';
import { spendOf } from './record.ts';
import type { JudgedRun, JudgedStep } from './run.ts';
import { SEVERITIES, type CheckpointFigures, type Cost, type RunFigures, type Stats } from './types.ts';

const NO_WORK = { spend: NO_SPEND, workingMs: 0 };
const NO_STAGE = { reached: 0, rounds: 0, firstPass: 0, retries: 0, waived: 0, ...NO_WORK };
const NO_RUNS = {
  runs: 0,
  passed: 0,
  failed: 0,
  cancelled: 0,
  open: 0,
  withWaivers: 0,
  firstPass: 0,
  rounds: 0,
  waitingMs: 0,
  ...NO_WORK,
};
const NO_DECISIONS = { decisions: 0, stopped: 0, automatic: 0, findings: 0, blocker: 0, major: 0, minor: 0, nit: 0 };

const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : null);

const costOf = ({ usd, unpriced, inputTokens, outputTokens }: Spend): Cost => ({
  costUsd: unpriced > 0 && usd === 0 ? null : Number(usd.toFixed(6)),
  costComplete: unpriced === 0,
  inputTokens,
  outputTokens,
});

function localDay(time: number) {
  const offsetMs = new Date(time).getTimezoneOffset() * 60_000;
  return new Date(time - offsetMs).toISOString().slice(0, 10);
}

/** Rows that are made on first use, and come out in the order of their keys. */
function table<Key extends string[], Row>(make: (...key: Key) => Row) {
  const rows = new Map<string, Row>();
  return {
    at(...key: Key) {
      const name = key.join('\0');
      const row = rows.get(name) ?? make(...key);
      rows.set(name, row);
      return row;
    },
    rows: () => [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row),
  };
}

function addWork(row: typeof NO_WORK, spend: Spend, ms: number) {
  row.spend = addSpend(row.spend, spend);
  row.workingMs += ms;
}

function addRun(row: typeof NO_RUNS, run: JudgedRun, spend: Spend) {
  const { status, waivers, hasFailed, steps } = run;
  const isDecided = status === 'passed' || status === 'failed';
  const rounds = steps.reduce((most, { round = 0 }) => Math.max(most, round), 1);
  row.runs += 1;
  row[isDecided || status === 'cancelled' ? status : 'open'] += 1;
  if (waivers.length > 0) row.withWaivers += 1;
  if (isDecided) row.rounds += rounds;
  if (status === 'passed' && rounds === 1 && waivers.length === 0 && !hasFailed) row.firstPass += 1;
  row.waitingMs += run.waitingMs;
  addWork(row, spend, run.workingMs);
}

function runFigures<Row extends typeof NO_RUNS>({ rounds, spend, ...row }: Row) {
  const decided = row.passed + row.failed;
  const rates = { firstPassRate: ratio(row.firstPass, decided), meanRounds: ratio(rounds, decided) };
  return { ...row, ...(rates satisfies Partial<RunFigures>), ...costOf(spend) };
}

function addDecision(row: Omit<CheckpointFigures, 'stopRate'>, { kind, result, role, counts, ms }: JudgedStep) {
  row[result?.automatic ? 'automatic' : 'decisions'] += 1;
  if (kind === 'gate') row.waitingMs += ms;
  if (role?.stopped && !result?.automatic) row.stopped += 1;
  if (row.kind === 'reviewer' || row.kind === 'report') row.findings += result?.findings?.length ?? 0;
  for (const severity of SEVERITIES) row[severity] += counts?.[severity] ?? 0;
}

/** Adds runs up, and keeps none of them. */
export function openTally() {
  const total = { ...NO_RUNS };
  const pipelines = table((pipeline: string) => ({ pipeline, ...NO_RUNS }));
  const days = table((day: string) => ({ day, ...NO_RUNS }));
  const stages = table((pipeline: string, stage: string) => ({ pipeline, stage, ...NO_STAGE }));
  const models = table((model: string) => ({ model, steps: 0, ...NO_WORK }));
  const checkpoints = table((pipeline: string, name: string, kind: CheckpointFigures['kind']) => ({
    pipeline,
    name,
    kind,
    ...NO_DECISIONS,
    waitingMs: 0,
  }));

  function addStep({ manifest: { pipeline, runtime }, waivers }: JudgedRun, step: JudgedStep): Spend {
    const { role, round, kind } = step;
    if (role?.checkpoint) addDecision(checkpoints.at(pipeline, role.checkpoint.name, role.checkpoint.kind), step);
    if (kind === 'gate' && !round) return NO_SPEND;
    const spend = runtime === 'scripted' ? NO_SPEND : spendOf(step);
    const stage = stages.at(pipeline, step.stage);
    if (round) stage.rounds += 1;
    if (round === 1) stage.reached += 1;
    if (round === 1 && !role?.stopped) stage.firstPass += 1;
    if (waivers.includes(step.id)) stage.waived += 1;
    stage.retries += Math.max(0, step.attempts.size - 1);
    if (kind !== 'gate') addWork(stage, spend, step.ms);
    if (kind === 'agent') {
      const model = models.at(runtime === 'scripted' ? runtime : (step.model ?? 'default'));
      model.steps += 1;
      addWork(model, spend, step.ms);
    }
    return spend;
  }

  return {
    add(run: JudgedRun) {
      const { pipeline, createdAt } = run.manifest;
      const spend = run.steps.reduce((sum, step) => addSpend(sum, addStep(run, step)), NO_SPEND);
      for (const row of [total, pipelines.at(pipeline), days.at(localDay(createdAt))]) addRun(row, run, spend);
    },
    figures: (): Omit<Stats, 'verdicts' | 'leftOut'> => ({
      total: runFigures(total),
      pipelines: pipelines.rows().map(runFigures),
      days: days.rows().map(runFigures),
      stages: stages.rows().map(({ firstPass, spend, ...row }) => ({
        ...row,
        meanRounds: ratio(row.rounds, row.reached),
        firstPassRate: ratio(firstPass, row.reached),
        ...costOf(spend),
      })),
      checkpoints: checkpoints.rows().map((row) => ({ ...row, stopRate: ratio(row.stopped, row.decisions) })),
      models: models.rows().map(({ spend, ...row }) => ({ ...row, ...costOf(spend) })),
    }),
  };
}
