import { roundsOf } from '../../../program/wording.ts';
import type { OutlineStage } from '../../../runs/outline.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import type { RunView } from '../../../runs/view.ts';
import { Mark } from '../parts/status.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link } from '../router.tsx';
import { byItem, byStage, foremost, stepPath } from '../steps.ts';

/** A row for each item of a for-each that has started, with a mark for each of its stages. */
export function Items({ view, stage, steps }: { view: RunView; stage: OutlineStage; steps: TimelineStep[] }) {
  const items = [...byItem(stage, steps)].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return (
    <Windowed items={items} rowHeight={26}>
      {(chunk) =>
        chunk.map(([id, own]) => {
          const stages = byStage(own);
          const latest = foremost(own);
          const loops = roundsOf(view, (list) => list.startsWith(id));
          return (
            latest && (
              <Link key={id} to={stepPath(view.id, latest)} className="line item" title={id}>
                <span>item {/(\d+)\]$/.exec(id)?.[1]}</span>
                <span>
                  {stage.stages.map(({ name, path }) => (
                    <span key={name} title={name}>
                      <Mark status={foremost(stages.get(path))?.status ?? 'pending'} />
                    </span>
                  ))}
                </span>
                <small className="grow">{[latest.id.split('/').at(-1), ...loops].join(', ')}</small>
              </Link>
            )
          );
        })
      }
    </Windowed>
  );
}
