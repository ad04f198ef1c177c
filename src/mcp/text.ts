import { stripVTControlCharacters } from 'node:util';
import { UsageError } from '../program/errors.ts';

/** Claude Code warns of a result past 10,000 tokens. */
export const MAX_RESULT = 24_000;
/** What one text may take of a result, which leaves room for the words around it. */
export const MAX_QUOTED = 20_000;
export const MARK = '| ';

// oxlint-disable-next-line no-control-regex -- a reader may take any of these for the end of a line
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

/** What is false is left out. */
export type Lines = (string | false | undefined | Lines)[];

/** Marks every line as data. As there is no closing mark, neither the text nor a cut can end the quotation early. */
export const quote = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\r?\n$/, '')
    .split(LINE_BREAK)
    .map((line) => MARK + line)
    .join('\n');

/** A name that someone else chose, kept to one short line. */
export const named = (name: string) =>
  /^[\w.:#/[\]-]{1,200}$/.test(name) ? name : JSON.stringify(name.slice(0, 200)).split(LINE_BREAK).join(' ');

/** The longest start of the text that fits the limit once it is quoted, to within a few percent. */
export function fitting(text: string, limit: number) {
  let part = text.slice(0, limit);
  while (part && quote(part).length > limit) part = part.slice(0, Math.floor(part.length * 0.95));
  return part.length < text.length ? part.replace(/[\ud800-\udbff]$/, '') : part;
}

/** Quotes a text's start and, as a log or a review says most there, its end. `more` says where the rest is. */
export function excerpt(text: string, limit: number, more: string): string {
  if (fitting(text, limit) === text) return quote(text);
  const start = fitting(text, limit / 2);
  const ending = quote(text.slice(-limit / 2)).slice(-limit / 2);
  return [quote(start), `(The middle is left out. ${more})`, ending.startsWith(MARK) ? ending : MARK + ending].join(
    '\n',
  );
}

/** Quotes as much as fits of a text that starts at `offset`, and says how to read on. */
export function page(text: string, offset: number): Lines {
  if (offset > 0 && text === '') throw new UsageError(`There is nothing at offset ${offset}.`);
  const part = fitting(text, MAX_QUOTED);
  return [quote(part), part.length < text.length && `There is more. Call again with offset ${offset + part.length}.`];
}

const flat = (lines: Lines): string[] =>
  lines.flatMap((line) => (Array.isArray(line) ? flat(line) : typeof line === 'string' ? line : []));

export const joined = (lines: Lines) => flat(lines).join('\n');

export function bounded(lines: Lines) {
  const text = joined(lines);
  const notice = '\n(The result was cut here. Ask for less.)';
  const kept = text.length > MAX_RESULT ? text.slice(0, MAX_RESULT - notice.length) + notice : text;
  // Half of a character, which a cut may leave, is refused by a model's API.
  return Buffer.from(kept).toString();
}
