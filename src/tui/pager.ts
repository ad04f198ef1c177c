import { gap, span, wrap, type Line, type Size, type Style } from './text.ts';

/** A longer line is shown in parts, so that a minified file costs no more to scroll than any other. */
const MAX_LINE_LENGTH = 2000;

/** A wrapped line goes on below what follows its indent, its bullet or its sign in a diff. */
const LEAD = /^ *(?:[-+*]|\d+\.)? */;

export interface DocLine {
  text: string;
  style?: Style;
  /** Whether `[` and `]` stop here. */
  isHeading?: boolean;
}

export type Doc = DocLine[];

export function docOf(text: string, look: (line: string) => Omit<DocLine, 'text'> = () => ({})): Doc {
  return text.split('\n').flatMap((line) => {
    const how = look(line);
    return Array.from({ length: Math.ceil(line.length / MAX_LINE_LENGTH) || 1 }, (_, part) => ({
      ...how,
      text: line.slice(part * MAX_LINE_LENGTH, (part + 1) * MAX_LINE_LENGTH),
    }));
  });
}

/** How far a key moves through a list or a text, of which `page` rows are on the screen. */
export function distanceOf(key: string, page: number): number | undefined {
  const leap = Math.max(1, page - 1);
  const distances = { up: -1, k: -1, down: 1, j: 1, pageup: -leap, b: -leap, pagedown: leap, ' ': leap };
  return new Map(Object.entries({ ...distances, home: -Infinity, g: -Infinity, end: Infinity, G: Infinity })).get(key);
}

interface Place {
  line: number;
  row: number;
}

export type Pager = ReturnType<typeof createPager>;

/** A window on a text. Only the lines in it are laid out. With `follows`, it stays at the end as the text grows. */
export function createPager({ follows = false } = {}) {
  const START = { line: 0, row: 0 };
  let doc: Doc = [];
  let size: Size = { columns: 80, rows: 1 };
  let top: Place = START;
  let isAtEnd = follows;

  function rowsOf(line: number): Line[] {
    const { text, style } = doc[line] ?? {};
    if (text === undefined) return [];
    const whole = span(text, style);
    const indent = Math.min(LEAD.exec(whole.text)?.[0].length ?? 0, Math.floor(size.columns / 4));
    return wrap([whole], size.columns - 2, [gap(indent)]);
  }

  function moved({ line, row }: Place, distance: number): Place {
    row += distance;
    while (row < 0 && line > 0) row += rowsOf(--line).length;
    while (line < doc.length && row >= rowsOf(line).length) row -= rowsOf(line++).length;
    return { line, row: Math.max(0, row) };
  }

  function goTo(place: Place | undefined) {
    const end = moved({ line: doc.length, row: 0 }, -size.rows);
    const isPast = !place || (place.line - end.line || place.row - end.row) >= 0;
    top = isPast ? end : moved(place, 0);
    isAtEnd = follows && isPast;
  }

  return {
    /** The rows, and which lines they are if that is not all. */
    draw(shown: Doc, room: Size): { lines: Line[]; position: string } {
      [doc, size] = [shown, room];
      goTo(isAtEnd ? undefined : top);
      const rows = rowsOf(top.line).slice(top.row);
      let last = top.line;
      while (rows.length < size.rows && last + 1 < doc.length) rows.push(...rowsOf(++last));
      const isWhole = top.line + top.row === 0 && last + 1 >= doc.length && rows.length <= size.rows;
      return {
        lines: rows.slice(0, size.rows).map((row) => [gap(1), ...row]),
        position: isWhole ? '' : `${top.line + 1}-${last + 1} of ${doc.length}`,
      };
    },
    press(key: string) {
      const distance = distanceOf(key, size.rows);
      if (distance === Infinity) goTo(undefined);
      else if (distance === -Infinity) goTo(START);
      else if (distance) goTo(moved(top, distance));
      else if (key === ']' || key === '[') {
        const line =
          key === ']'
            ? doc.findIndex(({ isHeading }, at) => isHeading && at > top.line)
            : doc.findLastIndex(({ isHeading }, at) => isHeading && at < top.line);
        if (line >= 0) goTo({ line, row: 0 });
      }
    },
  };
}
