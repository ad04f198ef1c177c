import ms from 'ms';
import { GatewalkError, UsageError } from '../../program/errors.ts';
import type { Session } from '../session.ts';
import type { Judges } from './roles.ts';
import { judgeRun, type JudgedRun } from './run.ts';
import { openTally } from './tally.ts';
import type { Stats, StatsFilter, Verdict } from './types.ts';

export type * from './types.ts';

const READS_AT_ONCE = 16;
const LISTED_VERDICTS = 100;

function startOf(since: string): number {
  const given = since.trim();
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/i.exec(given) ?? [];
  // A date with no time would be read as UTC, and February 30 as a day in March.
  const date = day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${time ?? '00:00'}`) : NaN;
  const start = /^[\d.]{1,20} ?[a-z]{1,20}$/i.test(given) ? Date.now() - ms(given as ms.StringValue) : date;
  if (Number.isNaN(start))
    throw new UsageError(`"${since}" is not a date such as 2026-03-01, or a duration such as 7d.`);
  return start;
}

function verdictsOf({ manifest: { id: run, pipeline, project }, steps }: JudgedRun): Verdict[] {
  return steps.flatMap(({ id: step, stage, role, result, counts }) => {
    const kind = role?.checkpoint?.kind;
    if (!role || !result || (kind !== 'reviewer' && kind !== 'report')) return [];
    const said = { verdict: result.outcome, stopped: role.stopped, findings: result.findings?.length ?? 0, counts };
    return { at: new Date(result.at).toISOString(), run, pipeline, project, step, stage, kind, ...said };
  });
}

const newestFirst = (a: Verdict, b: Verdict) => (a.at + a.run + a.step < b.at + b.run + b.step ? 1 : -1);

/** Figures from the runs' records alone. It needs no engine, and holds only a few runs at a time. */
export async function runStats({ store }: Pick<Session, 'store'>, filter: StatsFilter = {}): Promise<Stats> {
  const { pipeline, project, scripted, verdicts: listed = LISTED_VERDICTS } = filter;
  const since = filter.since === undefined ? 0 : startOf(filter.since);
  const tally = openTally();
  const judges: Judges = new Map();
  const leftOut: Stats['leftOut'] = { scripted: 0, unreadable: [] };
  const verdicts: Verdict[] = [];
  const keepLatest = () => void verdicts.sort(newestFirst).splice(listed);

  async function count(id: string) {
    const manifest = await store.run(id).manifest();
    if ((pipeline ?? manifest.pipeline) !== manifest.pipeline || (project ?? manifest.project) !== manifest.project)
      return;
    if (manifest.createdAt < since) return;
    if (manifest.runtime === 'scripted' && !scripted) return void (leftOut.scripted += 1);
    const run = await judgeRun(store.run(id), manifest, judges);
    tally.add(run);
    for (const verdict of verdictsOf(run)) verdicts.push(verdict);
    if (verdicts.length > 2 * listed) keepLatest();
  }

  const ids = (await store.ids()).values();
  async function countRest() {
    for (const id of ids) {
      await count(id).catch((error: unknown) => {
        if (!(error instanceof GatewalkError || error instanceof SyntaxError)) throw error;
        leftOut.unreadable.push(id);
      });
    }
  }
  await Promise.all(Array.from({ length: READS_AT_ONCE }, countRest));
  keepLatest();
  leftOut.unreadable.sort();
  return { ...tally.figures(), verdicts, leftOut };
}
