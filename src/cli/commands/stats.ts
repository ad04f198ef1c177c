import { counted } from '../../program/wording.ts';
import { stringify } from 'csv-stringify/sync';
import { runStats, type Stats, type StatsFilter } from '../../runs/stats/index.ts';
import { SEVERITIES, type Verdict } from '../../runs/stats/types.ts';
import { printStats } from '../format-stats.ts';
import { connect, type Reporting } from '../options.ts';
import { inert, printJson, stderr, stdout } from '../terminal.ts';

const SHOWN_VERDICTS = 10;

type Table = Exclude<keyof Stats, 'total' | 'leftOut'>;

const flat = ({ counts, ...verdict }: Verdict) => ({
  ...verdict,
  ...Object.fromEntries(SEVERITIES.map((severity) => [severity, counts?.[severity]])),
});

/** Text is always quoted, as a spreadsheet may split at semicolons too, and a formula could start after one. */
const toCsv = (figures: Stats, table: Table) =>
  stringify(table === 'verdicts' ? figures.verdicts.map(flat) : figures[table], {
    header: true,
    escape_formulas: true,
    quoted_string: true,
    cast: { string: inert, boolean: String },
  });

export async function stats({ json, csv, ...filter }: Reporting & StatsFilter & { csv?: Table }) {
  const verdicts = json || csv === 'verdicts' ? Infinity : SHOWN_VERDICTS;
  const figures = await runStats(await connect(), { ...filter, verdicts });
  if (json) return printJson(figures);
  if (csv) await stdout.pour(toCsv(figures, csv));
  else if (figures.total.runs > 0) printStats(stdout, figures);
  else stdout.line('There is no run to count.');

  const { scripted, unreadable } = figures.leftOut;
  if (scripted > 0) stderr.line(`Left out: ${counted(scripted, 'scripted run')}. To count them, add --scripted.`);
  if (unreadable.length > 0) stderr.line(`Left out, as their files are damaged: ${unreadable.join(', ')}`);
}
