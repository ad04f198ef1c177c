import { inert, type Screen } from './terminal.ts';

export type Columns<Row> = Record<string, (row: Row) => string | number>;

/** Names go to the left and are never cut, as a stage's may differ only at its end. Figures go to the right. */
export function printTable<Row>({ line, paint }: Screen, rows: Row[], names: Columns<Row>, figures: Columns<Row> = {}) {
  const columns = Object.entries({ ...names, ...figures }).map(([title, read]) => {
    const cells = [title, ...rows.map((row) => inert(String(read(row))).replace(/\s/g, ' '))];
    const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);
    return cells.map((cell) => (title in names ? cell.padEnd(width) : cell.padStart(width)));
  });
  const lineAt = (index: number) =>
    columns
      .map((cells) => cells[index])
      .join('  ')
      .trimEnd();
  line([paint('dim', lineAt(0)), ...rows.map((_, index) => lineAt(index + 1))].join('\n'));
}

export const clipped = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
