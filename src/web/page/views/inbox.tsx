import { counted } from '../../../program/wording.ts';
import type { RunRow } from '../../board.ts';
import { Card, Empty } from '../parts/states.tsx';
import { Mark } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link, runPath } from '../router.tsx';
import { NoRuns, ROW_HEIGHT, RunList } from './runs.tsx';

export function Inbox({ rows }: { rows: RunRow[] }) {
  if (rows.length === 0) return <NoRuns />;
  const gates = rows.toReversed().flatMap((run) => run.gates.map((gate) => ({ run, gate })));
  const others = {
    Paused: rows.filter(({ status }) => status === 'paused'),
    Working: rows.filter(({ status }) => status === 'running'),
  };
  return (
    <>
      <h1>Inbox</h1>
      {gates.length === 0 ? (
        <div className="card">
          <Empty title="No gate is open">When a run needs your answer, it appears here at once.</Empty>
        </div>
      ) : (
        <Card
          title="Waiting for you"
          aside={<span className="muted">{counted(gates.length, 'gate')}, oldest run first</span>}
        >
          <Windowed items={gates} rowHeight={ROW_HEIGHT}>
            {(chunk) =>
              chunk.map(({ run, gate }) => (
                <Link key={run.id + gate.id} to={runPath(run.id, 'gates', gate.id)} className="row" data-row>
                  <Mark status="waiting" />
                  <span className="grow">
                    <strong>{gate.prompt}</strong>
                    <small>{[run.title, `${run.pipeline} in ${run.project}`].filter(Boolean).join(' · ')}</small>
                  </span>
                  {gate.forAgent && <span className="tag">for an agent</span>}
                  <span className="end">
                    <code>{gate.id}</code>
                    <small>
                      <span className="wide-only">started</span> <Ago at={run.createdAt} />
                    </small>
                  </span>
                </Link>
              ))
            }
          </Windowed>
        </Card>
      )}
      {Object.entries(others).map(
        ([title, runs]) =>
          runs.length > 0 && (
            <Card key={title} title={title}>
              <RunList rows={runs} />
            </Card>
          ),
      )}
    </>
  );
}
