import { dollars, elapsed } from '../../../program/measures.ts';
import { ITEM_STAGES } from '../../../program/program.ts';
import { shortId } from '../../../program/state.ts';
import { counted } from '../../../program/wording.ts';
import type { LiveRun } from '../live.ts';
import { Card, Note } from '../parts/states.tsx';
import { Mark } from '../parts/status.tsx';
import { Answered, useNow } from '../parts/time.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link } from '../router.tsx';
import { itemName, stepPath } from '../steps.ts';

export function Timeline({ run: { view, steps, itemTitles } }: { run: LiveRun }) {
  const now = useNow(steps.some(({ endedAt }) => !endedAt) ? 1000 : undefined);
  const timed = steps.map((step) => ({ step, ms: Math.max(0, (step.endedAt ?? now) - step.startedAt) }));
  // A night at a gate would make every other bar a dot, so only work is drawn.
  const work = timed.filter(({ step }) => step.kind !== 'gate');
  const longest = work.reduce((most, { ms }) => Math.max(most, ms), 1);
  return (
    <Card title="Timeline" aside={<span className="muted">{counted(steps.length, 'step')}</span>}>
      {steps.length === 0 && <Note>No step has started yet.</Note>}
      <Windowed items={timed} rowHeight={51}>
        {(chunk) =>
          chunk.map(({ step, ms }) => (
            <Link key={step.id} to={stepPath(view.id, step)} className="row step" data-row>
              <Mark status={step.status} />
              <span className="grow">
                <span>
                  <code>{shortId(step.id)}</code>{' '}
                  {step.outcome && <span className={`outcome ${step.status}`}>{step.outcome}</span>}
                </span>
                <small>
                  {step.id.includes('[') && `${itemName(step.id, itemTitles)} · `}
                  {step.answeredBy ? <Answered step={step} /> : step.label}
                  {step.stage === ITEM_STAGES.merge &&
                    step.outcome === 'conflict' &&
                    ': another item changed the same lines'}
                  {step.attempts > 1 && `, attempt ${step.attempts}`}
                  {step.findings && step.status === 'failed' ? `, ${counted(step.findings, 'finding')}` : ''}
                </small>
              </span>
              {step.kind !== 'gate' && (
                <span className="track wide-only" aria-hidden>
                  <i className={step.status} style={{ width: `${(ms / longest) * 100}%` }} />
                </span>
              )}
              <span className="figure">{elapsed(ms)}</span>
              {view.costUsd !== 0 && <span className="figure">{step.costUsd > 0 && dollars(step.costUsd)}</span>}
            </Link>
          ))
        }
      </Windowed>
    </Card>
  );
}
