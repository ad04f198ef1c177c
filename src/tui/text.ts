// All that the dashboard shows is made of spans, and a span's text is inert and on one line by construction.
import type { styleText } from 'node:util';
import { eastAsianWidth } from 'get-east-asian-width';
import { inert } from './inert.ts';
import { MARKS } from './marks.ts';

export type Style = Parameters<typeof styleText>[0];

declare const isSafe: unique symbol;

export interface Span {
  text: string & { [isSafe]: true };
  style?: Style;
}

export type Line = Span[];

export interface Size {
  columns: number;
  rows: number;
}

const NARROW = /^[ -~·…←-↓─│▸✓✗‖›]*$/;
const INVISIBLE = /^[\p{M}\p{Cf}]+$/u;
const EMOJI = /\p{Emoji_Presentation}|\ufe0f/u;
const graphemes = new Intl.Segmenter();

export const span = (text: string, style?: Style): Span => ({
  text: inert(text)
    .replaceAll('\t', '    ')
    .replace(/[\n\u2028\u2029]/g, ' ') as Span['text'],
  style,
});

export const dim = (text: string) => span(text, 'dim');
export const gap = (columns: number) => span(' '.repeat(Math.max(0, columns)));
export const mark = (kind: keyof typeof MARKS, text = '') => span(`${MARKS[kind][0]} ${text}`, MARKS[kind][1]);

/** What a person would call the text's characters. */
export const charactersOf = (text: string) =>
  NARROW.test(text) ? text.split('') : Array.from(graphemes.segment(text), ({ segment }) => segment);

function cellsOf(character: string) {
  if (character.length === 1 && character <= '~') return 1;
  if (INVISIBLE.test(character)) return 0;
  return EMOJI.test(character) ? 2 : eastAsianWidth(character.codePointAt(0) ?? 0);
}

export const widthOf = (line: Line) =>
  line.reduce(
    (sum, { text }) =>
      sum + (NARROW.test(text) ? text.length : charactersOf(text).reduce((cells, each) => cells + cellsOf(each), 0)),
    0,
  );

/** How much of the text fits in the columns. */
function lengthWithin(text: string, columns: number) {
  // Splitting into characters is slow, and no real one is longer than this allows.
  const start = text.slice(0, 16 * (columns + 1));
  if (NARROW.test(start)) return Math.min(start.length, columns);
  let room = columns;
  for (const { segment, index } of graphemes.segment(start)) if ((room -= cellsOf(segment)) < 0) return index;
  return start.length;
}

const part = ({ text, style }: Span, from: number, to?: number) => ({ text: text.slice(from, to), style }) as Span;

/** What fits in the columns, and the rest. With `atSpace` it keeps a word whole where it can. */
function split(line: Line, columns: number, atSpace = false): [Line, Line] {
  let room = columns;
  for (const [index, each] of line.entries()) {
    let length = lengthWithin(each.text, room);
    if (length < each.text.length) {
      const space = atSpace ? each.text.lastIndexOf(' ', length) : -1;
      const isBreak = space > length / 2;
      if (isBreak) length = space;
      const rest = part(each, isBreak ? length + 1 : length);
      return [
        [...line.slice(0, index), part(each, 0, length)],
        [rest, ...line.slice(index + 1)],
      ];
    }
    room -= widthOf([each]);
  }
  return [line, []];
}

export function clip(line: Line, columns: number): Line {
  if (columns <= 0) return [];
  return split(line, columns)[1].length === 0 ? line : [...split(line, columns - 1)[0], dim('…')];
}

/** Exactly that wide. */
export function cell(line: Line, columns: number): Line {
  const clipped = clip(line, columns);
  return [...clipped, gap(columns - widthOf(clipped))];
}

/** One part at each edge. The left one gives way. */
export const spread = (left: Line, right: Line, columns: number): Line =>
  widthOf(right) === 0 ? clip(left, columns) : [...cell(left, columns - widthOf(right) - 2), gap(2), ...right];

/** The line in as many rows as it needs, each but the first after `indent`. */
export function wrap(line: Line, columns: number, indent: Line = []): Line[] {
  const rows: Line[] = [];
  for (let rest = line; rest.length > 0 || rows.length === 0;) {
    const lead = rows.length > 0 ? indent : [];
    const [row, after] = split(rest, Math.max(2, columns - widthOf(lead)), true);
    rows.push([...lead, ...row]);
    rest = after.filter(({ text }) => text !== '');
  }
  return rows;
}

/** A line across the screen, with words set into it. */
export function rule(columns: number, left: Line = [], right: Line = []): Line {
  const tail = right.length > 0 ? [gap(1), ...right, dim(' ─')] : [];
  const head = left.length > 0 ? [dim('─ '), ...clip(left, columns - widthOf(tail) - 4), gap(1)] : [];
  return [...head, dim('─'.repeat(Math.max(0, columns - widthOf(head) - widthOf(tail)))), ...tail];
}

/** Exactly that many lines. */
export const filled = (lines: Line[], rows: number) => Array.from({ length: rows }, (_, row) => lines[row] ?? []);

export type Hint = [key: string, meaning: string];

/** As many of the hints as fit, and always the last. */
export function hintLine(hints: Hint[], columns: number): Line {
  const line = hints.flatMap(([key, meaning]) => [span(` ${key}`, 'bold'), dim(` ${meaning} `)]);
  return widthOf(line) <= columns || hints.length < 2 ? line : hintLine(hints.toSpliced(-2, 1), columns);
}
