import { useState } from 'react';
import { cost } from '../../../program/measures.ts';
import { counted } from '../../../program/wording.ts';
import type { RunRow } from '../../board.ts';
import { Choice } from '../parts/choice.tsx';
import { Empty } from '../parts/states.tsx';
import { Badge, Mark } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link, runPath } from '../router.tsx';

export const ROW_HEIGHT = 61;

export const NoRuns = () => (
  <Empty title="No runs yet" command="gatewalk demo">
    Start one in a terminal, and it appears here at once. The demo needs no model.
  </Empty>
);

export const RunList = ({ rows }: { rows: RunRow[] }) => (
  <Windowed items={rows} rowHeight={ROW_HEIGHT}>
    {(chunk) =>
      chunk.map((run) => (
        <Link key={run.id} to={runPath(run.id)} className="row" data-row>
          <Mark status={run.status} />
          <span className="grow">
            <strong>{run.title ?? run.pipeline}</strong>
            <small>
              {[`${run.pipeline} in ${run.project}`, run.id, run.place, run.problem].filter(Boolean).join(' · ')}
            </small>
          </span>
          <span className="wide-only">
            <Badge status={run.status} words={run.statusWords} />
          </span>
          <span className="end">
            {cost(run)}
            <small>
              <Ago at={run.createdAt} />
            </small>
          </span>
        </Link>
      ))
    }
  </Windowed>
);

export function Runs({ rows }: { rows: RunRow[] }) {
  const [search, setSearch] = useState('');
  const [status, setStatus] = useState<string>();
  const [project, setProject] = useState<string>();
  if (rows.length === 0) return <NoRuns />;
  const words = search.toLowerCase().split(/\s+/);
  const shown = rows.filter((run) => {
    const text = [run.id, run.title, run.pipeline, run.project].join(' ').toLowerCase();
    const isChosen = run.status === (status ?? run.status) && run.project === (project ?? run.project);
    return isChosen && words.every((word) => text.includes(word));
  });
  return (
    <>
      <h1>
        Runs <small>{counted(shown.length, 'run')}</small>
      </h1>
      <div className="filters">
        <input
          type="search"
          className="grow"
          aria-label="Search"
          placeholder="Search by task, pipeline or id"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          data-field
        />
        <Choice any="Any status" among={rows.map((run) => run.status)} value={status} onChange={setStatus} />
        <Choice any="Any project" among={rows.map((run) => run.project)} value={project} onChange={setProject} />
      </div>
      <div className="card">{shown.length > 0 ? <RunList rows={shown} /> : <Empty title="No run fits" />}</div>
    </>
  );
}
