import { ITEM_STAGES } from '../../../program/program.ts';
import { roundsOf } from '../../../program/wording.ts';
import type { OutlineStage } from '../../../runs/outline.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import type { LiveRun } from '../live.ts';
import { Mark } from '../parts/status.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link } from '../router.tsx';
import { byItem, byStage, foremost, itemName, stepPath } from '../steps.ts';

interface ItemsProps {
  run: Pick<LiveRun, 'view' | 'itemTitles'>;
  stage: OutlineStage;
  steps: TimelineStep[];
}

const placeOf = ({ id, stage, outcome }: TimelineStep) =>
  stage === ITEM_STAGES.merge && outcome ? (outcome === 'pass' ? 'merged' : 'to redo') : id.split('/').at(-1);

/** A row for each item of a for-each that has started, with a mark for each of its stages. */
export function Items({ run: { view, itemTitles }, stage, steps }: ItemsProps) {
  const items = [...byItem(stage, steps)].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return (
    <Windowed items={items} rowHeight={26}>
      {(chunk) =>
        chunk.map(([id, own]) => {
          const stages = byStage(
            own.slice(
              Math.max(
                0,
                own.findLastIndex(({ stage: name }) => name === ITEM_STAGES.open),
              ),
            ),
          );
          const latest = foremost(own);
          const name = itemName(id, itemTitles);
          const loops = roundsOf(view, (list) => list.startsWith(id));
          return (
            latest && (
              <Link key={id} to={stepPath(view.id, latest)} className="line item" title={`${id} ${name}`}>
                <span>{name}</span>
                <span>
                  {stage.stages.map((each) => (
                    <span key={each.name} title={each.name}>
                      <Mark
                        status={(latest.outcome !== 'conflict' && foremost(stages.get(each.path))?.status) || 'pending'}
                      />
                    </span>
                  ))}
                </span>
                <small>{[placeOf(latest), ...loops].join(', ')}</small>
              </Link>
            )
          );
        })
      }
    </Windowed>
  );
}
