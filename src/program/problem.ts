import { UsageError } from './errors.ts';

export interface Problem {
  severity: 'error' | 'warning';
  file: string;
  /** From 1. */
  line: number;
  column: number;
  length: number;
  message: string;
  /** The text of that line. */
  source: string;
}

/** Thrown when a pipeline has errors. It carries all of them. */
export class InvalidPipelineError extends UsageError {
  constructor(readonly problems: Problem[]) {
    super(problems.map(({ file, line, message }) => `${file}:${line}  ${message}`).join('\n'));
  }
}

export const hasErrors = (problems: Problem[]) => problems.some(({ severity }) => severity === 'error');

export function problemAt(file: string, text: string, start: number, end: number) {
  const lineStart = start === 0 ? 0 : text.lastIndexOf('\n', start - 1) + 1;
  const lineEnd = text.indexOf('\n', start);
  const source = text.slice(lineStart, lineEnd < 0 ? undefined : lineEnd).trimEnd();
  const column = start - lineStart + 1;
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < start; at = text.indexOf('\n', at + 1)) line++;
  return { file, line, column, length: Math.max(1, Math.min(end - start, source.length - column + 1)), source };
}
