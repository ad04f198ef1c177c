import { createContext, use, useMemo, useState } from 'react';
import type { Outline, OutlineRoute, OutlineStage } from '../../../runs/outline.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import { arcsOf } from '../arcs.ts';
import type { LiveRun } from '../live.ts';
import { Mark, type Status } from '../parts/status.tsx';
import { Link } from '../router.tsx';
import { byStage, foremost, pathOf, stepPath } from '../steps.ts';
import { Items } from './items.tsx';

const LANE_WIDTH = 13;

const KINDS: Record<OutlineStage['kind'], string> = {
  agent: 'agent',
  command: 'command',
  action: 'engine',
  gate: 'gate',
  sequence: 'group',
  parallel: 'at once',
  for_each: 'for each item',
};

interface Facts {
  run: Pick<LiveRun, 'view' | 'itemTitles'>;
  statuses: Map<string, Status>;
  steps: Map<string, TimelineStep[]>;
}

const RunFacts = createContext<Facts>(undefined as never);

/** The stages from top to bottom, with the routes that go back on the right and those that jump ahead on the left. */
export function Graph({ outline, run }: { outline: Outline; run: LiveRun }) {
  const { view, steps, itemTitles } = run;
  return useMemo(() => {
    const statuses = new Map(view.stages.map(({ name, status }) => [name, status]));
    return (
      <RunFacts value={{ run: { view, itemTitles }, statuses, steps: byStage(steps) }}>
        <div className="graph">
          <List stages={outline.stages} path="" />
          {outline.post.length > 0 && <p className="muted">Afterwards, pass or fail</p>}
          <Members stages={outline.post} />
        </div>
      </RunFacts>
    );
  }, [outline, view, steps, itemTitles]);
}

function hasEndedIn({ steps, statuses }: Facts, { name, path, stages }: OutlineStage, outcome: string) {
  if (stages.length > 0) return statuses.get(name) === (outcome === 'pass' ? 'passed' : 'failed');
  return steps.get(path)?.some((step) => pathOf(step.id) === path && step.outcome === outcome);
}

/** Each stage has three rows of a grid, and a route is a box's border from one middle row to another. */
function List({ stages, path }: { stages: OutlineStage[]; path: string }) {
  const facts = use(RunFacts);
  const [pointedAt, pointAt] = useState<number>();
  const [forward, back] = [arcsOf(stages, 'forward'), arcsOf(stages, 'back')];
  const width = (lane: number) => (lane + 1) * LANE_WIDTH + 8;
  const gutter = (arcs: typeof back) => `${Math.max(0, ...arcs.map(({ lane }) => width(lane)))}px`;
  return (
    <div className="list" style={{ gridTemplateColumns: `${gutter(forward)} minmax(0, 1fr) ${gutter(back)}` }}>
      {stages.map((stage, place) => (
        <div
          key={stage.name}
          className="place"
          style={{ gridRow: `${place * 4 + 1} / span 3` }}
          onPointerEnter={() => pointAt(place)}
          onPointerLeave={() => pointAt(undefined)}
        >
          <Stage stage={stage} list={path} />
        </div>
      ))}
      {stages.slice(1).map((stage, place) => (
        <i key={stage.name} className="onward" style={{ gridRow: place * 4 + 4 }} />
      ))}
      {[...forward, ...back].map(({ from, to, lane, outcome }) => {
        const state =
          from === pointedAt ? 'lit' : stages[from] && hasEndedIn(facts, stages[from], outcome) ? 'taken' : '';
        return (
          <i
            key={`${from} ${outcome}`}
            className={`arc ${to > from ? 'forward' : 'back'} ${state}`}
            style={{ gridRow: `${Math.min(from, to) * 4 + 2} / ${Math.max(from, to) * 4 + 3}`, width: width(lane) }}
          />
        );
      })}
    </div>
  );
}

const Members = ({ stages }: { stages: OutlineStage[] }) => (
  <div className="members">
    {stages.map((stage) =>
      stage.internal ? (
        <List key={stage.name} stages={stage.stages} path={stage.path} />
      ) : (
        <Stage key={stage.name} stage={stage} />
      ),
    )}
  </div>
);

function Stage({ stage, list }: { stage: OutlineStage; list?: string }) {
  const { run, statuses, steps } = use(RunFacts);
  const { name, path, kind, routes, stages } = stage;
  const own = steps.get(path) ?? [];
  const latest = foremost(own);
  const status = statuses.get(name) ?? latest?.status ?? 'pending';
  const rounds = own.filter(({ id }) => pathOf(id) === path).length;
  const head = (
    <>
      <span className="line">
        <Mark status={status} />
        <strong>{name}</strong>
        {rounds > 1 && (
          <span className="tag" title={`It has run ${rounds} times`}>
            ×{rounds}
          </span>
        )}
        <small>{stage.isConditional ? `${KINDS[kind]}, if needed` : KINDS[kind]}</small>
      </span>
      {routes.map((route) => (
        <Route key={route.outcome} route={route} list={list} />
      ))}
    </>
  );
  const attributes = { className: `node ${kind} ${status}`, 'data-stage': name };
  if (stages.length === 0)
    return latest ? (
      <Link to={stepPath(run.view.id, latest)} {...attributes}>
        {head}
      </Link>
    ) : (
      <div {...attributes}>{head}</div>
    );
  return (
    <div {...attributes}>
      {head}
      {kind === 'parallel' ? <Members stages={stages} /> : <List stages={stages} path={path} />}
      {kind === 'for_each' && <Items run={run} stage={stage} steps={own} />}
    </div>
  );
}

function Route({ route: { outcome, goto, loop }, list }: { route: OutlineRoute; list?: string }) {
  const { loops } = use(RunFacts).run.view;
  // Of a for-each's items, the one that has used most.
  const used = Math.max(
    0,
    ...loops.filter((each) => each.name === loop?.name && pathOf(each.list) === list).map((each) => each.used),
  );
  return (
    <small className="route">
      <span>
        {outcome} → {typeof goto === 'object' ? goto.stage : goto}
      </span>
      {loop && (
        <span className={used > 0 ? 'rounds used' : 'rounds'}>
          {/* An inner list's count is known only while it is under way. */}
          {loop.max === 0
            ? `${loop.name}, asks`
            : used > 0 || !list
              ? `${loop.name} ${used}/${loop.max}`
              : `${loop.name}, up to ${loop.max}`}
        </span>
      )}
    </small>
  );
}
