import type { Key } from './keys.ts';
import { charactersOf, gap, span, wrap, type Line } from './text.ts';

const CURSOR = '▏';
/** More than can be on the screen, on each side of the cursor. */
const SHOWN_CHARACTERS = 2000;

/** A text that is being typed, split at the cursor. */
export interface Field {
  before: string;
  after: string;
}

export const EMPTY_FIELD: Field = { before: '', after: '' };
export const textOf = ({ before, after }: Field) => (before + after).trim();

/** Gives nothing for a key that has no meaning in a text. */
export function edit({ before, after }: Field, { name, text }: Key): Field | undefined {
  if (text !== undefined) return { before: before + text, after };
  const previous = charactersOf(before.slice(-32)).at(-1) ?? '';
  const next = charactersOf(after.slice(0, 32))[0] ?? '';
  const [shorter, rest] = [before.slice(0, before.length - previous.length), after.slice(next.length)];
  switch (name) {
    case 'ctrl-j':
    case 'alt-enter':
      return { before: `${before}\n`, after };
    case 'backspace':
      return { before: shorter, after };
    case 'delete':
      return { before, after: rest };
    case 'left':
      return { before: shorter, after: previous + after };
    case 'right':
      return { before: before + next, after: rest };
    case 'home':
    case 'ctrl-a':
      return { before: '', after: before + after };
    case 'end':
    case 'ctrl-e':
      return { before: before + after, after: '' };
    case 'ctrl-u':
      return { before: '', after };
    case 'ctrl-k':
      return { before, after: '' };
    case 'ctrl-w':
    case 'alt-backspace': {
      const words = before.trimEnd();
      return { before: words.slice(0, Math.max(words.lastIndexOf(' '), words.lastIndexOf('\n')) + 1), after };
    }
    default:
      return undefined;
  }
}

/** At most that many rows, with the cursor among them. */
export function drawField({ before, after }: Field, columns: number, rows: number): Line[] {
  const above = before.slice(-SHOWN_CHARACTERS).split('\n');
  const below = after.slice(0, SHOWN_CHARACTERS).split('\n');
  const cursor = span(CURSOR, 'cyan');
  const lines = [
    ...above.slice(0, -1).map((text) => [span(text)]),
    [span(above.at(-1) ?? ''), cursor, span(below[0] ?? '')],
    ...below.slice(1).map((text) => [span(text)]),
  ].flatMap((line) => wrap(line, columns - 4));
  const at = lines.findIndex((line) => line.some(({ text, style }) => style && text !== ''));
  const top = Math.max(0, at - rows + 1);
  return lines.slice(top, top + rows).map((line, row) => [row === 0 ? span(' › ', 'cyan') : gap(3), ...line]);
}
