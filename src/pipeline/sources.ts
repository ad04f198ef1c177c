import { messageOf } from '../program/errors.ts';
import { orNothing } from '../program/or-nothing.ts';
import { digestOf } from '../store/digest.ts';
import { readText } from '../store/read-text.ts';
import { problemAt, type Problem } from '../program/problem.ts';

const MAX_PROBLEMS = 200;

/** Somewhere in a user's file, for reporting. With `near`, the mark goes under that text. */
export interface Place {
  error(message: string, near?: string): void;
  warn(message: string, near?: string): void;
}

/** The files that one compilation has read, and what it has found wrong in them. */
export function createSources() {
  const texts = new Map<string, string>();
  const problems = new Map<string, Problem>();
  let errors = 0;

  /** `range` is looked up only when there is something to report. */
  function place(file: string, range: () => [number, number]): Place {
    const report = (severity: Problem['severity']) => (message: string, near?: string) => {
      if ((severity === 'error' ? errors++ : problems.size) >= MAX_PROBLEMS) return;
      const text = texts.get(file) ?? '';
      const [from, to] = range();
      const found = near ? text.slice(from, to).indexOf(near) : -1;
      const [start, end] = near && found >= 0 ? [from + found, from + found + near.length] : [from, to];
      problems.set(`${file}:${start}:${message}`, { severity, message, ...problemAt(file, text, start, end) });
    };
    return { error: report('error'), warn: report('warning') };
  }

  const wholeFile = (file: string) => place(file, () => [0, Infinity]);

  return {
    place,
    wholeFile,

    /** Reports an unreadable file at the place that named it. Line ends become `\n`. */
    read(file: string, namedAt: Place = wholeFile(file)): string | undefined {
      try {
        if (!texts.has(file)) texts.set(file, readSource(file));
        return texts.get(file);
      } catch (error) {
        namedAt.error(`${file} ${messageOf(error)}.`);
        return undefined;
      }
    },

    /** For the problems of a file that is read by another parser. */
    add(found: Problem[]) {
      for (const problem of found.slice(0, MAX_PROBLEMS)) problems.set(JSON.stringify(problem), problem);
    },

    digests: () => Object.fromEntries([...texts].map(([file, text]) => [file, digestOf(text)])),

    problems() {
      const order = [...texts.keys()];
      return [...problems.values()].sort(
        (a, b) => order.indexOf(a.file) - order.indexOf(b.file) || a.line - b.line || a.column - b.column,
      );
    },
  };
}

export type Sources = ReturnType<typeof createSources>;

const readSource = (file: string) => readText(file).replace(/\r\n?/g, '\n');

/** Those of a compilation's files that now read differently, or not at all. */
export function changedSources(digests: Record<string, string>): string[] {
  return Object.keys(digests).filter((file) => orNothing(() => digestOf(readSource(file))) !== digests[file]);
}
