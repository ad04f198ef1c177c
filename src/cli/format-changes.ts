import type { Change } from '../runs/init.ts';
import { marked } from './format-run.ts';
import { inert, stdout } from './terminal.ts';

const MARKS = {
  created: 'passed',
  updated: 'passed',
  unchanged: 'pending',
  kept: 'setback',
  skipped: 'setback',
  failed: 'failed',
} as const;
const WOULD: Partial<Record<Change['action'], string>> = { created: 'to create', updated: 'to update' };

export const exitCodeOf = (files: Change[]) => (files.some(({ action }) => action === 'failed') ? 1 : 0);

export function printChanges({ files, dryRun }: { files: Change[]; dryRun: boolean }) {
  for (const { file, action, note } of files) {
    const label = ((dryRun && WOULD[action]) || action).padEnd(9);
    stdout.line(`${marked(stdout, MARKS[action])} ${label}  ${inert(file)}${note ? `  ${inert(note)}` : ''}`);
  }
  if (dryRun) stdout.line('\nThis was a dry run: nothing was written.');
}

/** A heading, and two columns under it. */
export function printPairs(heading: string, rows: [string, string][]) {
  const width = Math.max(...rows.map(([left]) => left.length));
  stdout.line(stdout.paint('bold', heading));
  for (const [left, right] of rows) stdout.line(`  ${inert(left.padEnd(width))}  ${inert(right)}`);
}
