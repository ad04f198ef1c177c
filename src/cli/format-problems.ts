import { relative } from 'node:path';
import type { Problem } from '../program/problem.ts';
import { inert, type Screen } from './terminal.ts';

const MAX_SOURCE_WIDTH = 110;

export function shortPath(path: string) {
  const fromHere = relative(process.cwd(), path);
  return inert(fromHere && !fromHere.startsWith('..') ? fromHere : path);
}

export function printProblems({ line: print, paint }: Screen, problems: Problem[]) {
  for (const { severity, file, line, column, length, message, source } of problems) {
    const colour = severity === 'error' ? 'red' : 'yellow';
    const label = severity === 'error' ? '' : paint(colour, 'warning: ');
    print(`${paint('bold', `${shortPath(file)}:${line}:${column}`)}  ${label}${inert(message)}`);
    if (!source) continue;
    const start = column > MAX_SOURCE_WIDTH - 20 ? column - 40 : 0;
    const gutter = String(line).padStart(5);
    const marks = '^'.repeat(Math.min(length, start + MAX_SOURCE_WIDTH - column + 1));
    print(
      `${paint('dim', `${gutter} |`)} ${inert(source.slice(start, start + MAX_SOURCE_WIDTH).replaceAll('\t', ' '))}`,
    );
    print(`${paint('dim', `${' '.repeat(gutter.length)} |`)} ${' '.repeat(column - 1 - start)}${paint(colour, marks)}`);
  }
}
