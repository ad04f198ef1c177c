import { Card, Note } from './states.tsx';

const MOST_BARS = 10;

interface Row {
  name: string;
  /** The parts of its bar. A part's name gives its colour. */
  parts: Record<string, number>;
}

const totalOf = ({ parts }: Row) => Object.values(parts).reduce((sum, value) => sum + value, 0);

const Parts = ({ row }: { row: Row }) =>
  Object.entries(row.parts).map(
    ([name, value]) =>
      value > 0 && <i key={name} className={`part ${name}`} style={{ flexGrow: (100 * value) / totalOf(row) }} />,
  );

function Legend({ row }: { row?: Row }) {
  const names = Object.keys(row?.parts ?? {});
  return (
    <small className="legend">
      {names.length > 1 &&
        names.map((name) => (
          <span key={name}>
            <i className={`part ${name}`} /> {name}
          </span>
        ))}
    </small>
  );
}

/** The first rows by rank, and then by size. */
export function Bars({ title, rows }: { title: string; rows: (Row & { words: string; rank?: number })[] }) {
  const sorted = rows
    .filter((row) => totalOf(row) > 0)
    .sort((a, b) => (b.rank ?? 0) - (a.rank ?? 0) || totalOf(b) - totalOf(a));
  const shown = sorted.slice(0, MOST_BARS);
  const most = Math.max(...shown.map(totalOf));
  return (
    <Card title={title} aside={<Legend row={sorted[0]} />}>
      {sorted.length === 0 ? (
        <Note>Nothing to show yet.</Note>
      ) : (
        <div className="bars">
          {shown.map((row, index) => (
            <p key={index}>
              <span title={row.name}>{row.name}</span>
              <span className="bar" style={{ width: `${(totalOf(row) / most) * 100}%` }}>
                <Parts row={row} />
              </span>
              <small>{row.words}</small>
            </p>
          ))}
        </div>
      )}
      {sorted.length > MOST_BARS && (
        <Note>And {sorted.length - MOST_BARS} more. See them all with: gatewalk stats</Note>
      )}
    </Card>
  );
}

export function Columns({ title, rows, format }: { title: string; rows: Row[]; format(value: number): string }) {
  const most = Math.max(...rows.map(totalOf));
  const wordsOf = ({ name, parts }: Row) =>
    `${name}: ${Object.entries(parts)
      .map(([part, value]) => `${format(value)} ${part}`)
      .join(', ')}`;
  return (
    <Card title={title} aside={<Legend row={rows[0]} />}>
      {most === 0 ? (
        <Note>Nothing to show yet.</Note>
      ) : (
        <div className="plot">
          <small>{format(most)}</small>
          <div className="uprights">
            {rows.map((row) => (
              <span
                key={row.name}
                role="img"
                aria-label={wordsOf(row)}
                title={wordsOf(row)}
                style={{ height: `${(totalOf(row) / most) * 100}%` }}
              >
                <Parts row={row} />
              </span>
            ))}
          </div>
          <small>{rows[0]?.name}</small>
          <small>{rows.at(-1)?.name}</small>
        </div>
      )}
    </Card>
  );
}
