import { useState } from 'react';
import { cost, dollars, elapsed } from '../../../program/measures.ts';
import { counted, figure } from '../../../program/wording.ts';
import type { Cost, Stats } from '../../../runs/stats/index.ts';
import type { RunRow } from '../../board.ts';
import { useApi } from '../api.ts';
import { Bars, Columns } from '../parts/charts.tsx';
import { Choice } from '../parts/choice.tsx';
import { Empty, Loaded, Note } from '../parts/states.tsx';

const DAY_MS = 86_400_000;
const MOST_DAYS = 60;
const FEWEST_DAYS = 14;

const percent = (rate: number | null) => (rate === null ? '–' : `${Math.round(rate * 100)}%`);
const spent = (figures: Cost) => cost({ ...figures, runtime: '' });

export function Statistics({ rows }: { rows: RunRow[] }) {
  const [filter, setFilter] = useState<{ pipeline?: string; project?: string; since?: string; scripted?: boolean }>({});
  const closed = rows.filter(({ status }) => ['passed', 'failed', 'cancelled'].includes(status)).length;
  // The list of runs comes after the figures, and its coming is no reason to work them out again.
  const [first, setFirst] = useState<number>();
  if (first === undefined && rows.length > 0) setFirst(closed);
  const stats = useApi<Stats>('/stats', filter, closed - (first ?? closed));
  const choose = (name: keyof typeof filter) => (value: string | boolean | undefined) =>
    setFilter({ ...filter, [name]: value });
  return (
    <>
      <h1>Statistics</h1>
      <div className="filters">
        <Choice
          any="Any pipeline"
          among={rows.map((run) => run.pipeline)}
          value={filter.pipeline}
          onChange={choose('pipeline')}
        />
        <Choice
          any="Any project"
          among={rows.map((run) => run.project)}
          value={filter.project}
          onChange={choose('project')}
        />
        <Choice
          any="Any time"
          among={['1 day', '1 week', '30 days', '90 days']}
          value={filter.since}
          onChange={choose('since')}
        />
        <label className="option">
          <input type="checkbox" onChange={(event) => choose('scripted')(event.target.checked)} /> Count scripted runs
        </label>
      </div>
      <Loaded from={stats}>{(data) => <Figures stats={data} />}</Loaded>
    </>
  );
}

/** The days up to the latest with a run, with none left out. */
function calendar(days: Stats['days']) {
  const [first = 0, last = 0] = [days[0], days.at(-1)].map((each) => Date.parse(each?.day ?? ''));
  const length = Math.max(FEWEST_DAYS, Math.min(MOST_DAYS, (last - first) / DAY_MS + 1));
  return Array.from({ length }, (_, index) => {
    const day = new Date(last - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    return { day, figures: days.find((each) => each.day === day) };
  });
}

function Figures({ stats: { total, pipelines, days, stages, checkpoints, models, leftOut } }: { stats: Stats }) {
  const left = [
    leftOut.scripted > 0 && counted(leftOut.scripted, 'scripted run'),
    leftOut.unreadable.length > 0 && counted(leftOut.unreadable.length, 'unreadable run'),
  ].filter(Boolean);
  const note = left.length > 0 && `Left out: ${left.join(' and ')}.`;
  if (total.runs === 0) return <Empty title="No run fits">{note || 'Figures appear once there are runs.'}</Empty>;
  const named = (pipeline: string, name: string) => (pipelines.length > 1 ? `${pipeline} / ${name}` : name);
  const byStage = (part: string, measure: (stage: Stats['stages'][number]) => [number | null, string]) =>
    stages.map((each) => {
      const [value, words] = measure(each);
      return { name: named(each.pipeline, each.stage), parts: { [part]: value ?? 0 }, words };
    });
  const tiles = {
    Runs: figure(total.runs),
    'Passed first time': percent(total.firstPassRate),
    Cost: spent(total),
    Working: elapsed(total.workingMs),
    'Waiting for people': elapsed(total.waitingMs),
  };
  const outcomes = (figures?: Stats['total']) => {
    const { passed = 0, failed = 0, cancelled = 0, open = 0 } = figures ?? {};
    return { passed, failed, cancelled, open };
  };
  return (
    <>
      <dl className="tiles">
        {Object.entries(tiles).map(([name, value]) => (
          <div key={name} className="card">
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div className="charts">
        <Columns
          title="Runs by day"
          format={String}
          rows={calendar(days).map(({ day, figures }) => ({ name: day, parts: outcomes(figures) }))}
        />
        <Columns
          title="Cost by day"
          format={dollars}
          rows={calendar(days).map(({ day, figures }) => ({ name: day, parts: { cost: figures?.costUsd ?? 0 } }))}
        />
        <Bars
          title="Runs by pipeline"
          rows={pipelines.map((each) => ({
            name: each.pipeline,
            parts: outcomes(each),
            words: `${each.passed} of ${each.runs} passed`,
          }))}
        />
        <Bars
          title="Where work is stopped"
          rows={checkpoints.map(({ pipeline, name, stopped, decisions }) => ({
            name: named(pipeline, name),
            parts: { stopped, passed: decisions - stopped },
            rank: stopped,
            words: `${stopped} of ${decisions} stopped`,
          }))}
        />
        <Bars title="Cost by stage" rows={byStage('cost', (each) => [each.costUsd, spent(each)])} />
        <Bars title="Time by stage" rows={byStage('time', ({ workingMs }) => [workingMs, elapsed(workingMs)])} />
        <Bars
          title="Mean rounds by stage"
          rows={byStage('rounds', ({ meanRounds }) => [meanRounds, meanRounds?.toFixed(2) ?? '–'])}
        />
        <Bars
          title="Cost by model"
          rows={models.map((each) => ({ name: each.model, parts: { cost: each.costUsd ?? 0 }, words: spent(each) }))}
        />
      </div>
      {note && <Note>{note}</Note>}
    </>
  );
}
