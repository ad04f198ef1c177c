import { useState } from 'react';
import { dollars, elapsed } from '../../../program/measures.ts';
import type { StepDetail } from '../../../runs/step-detail.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import { useApi } from '../api.ts';
import type { LiveRun } from '../live.ts';
import { Changes } from '../parts/changes.tsx';
import { Fold } from '../parts/fold.tsx';
import { Log } from '../parts/log.tsx';
import { Card, Loaded, Problem } from '../parts/states.tsx';
import { Badge } from '../parts/status.tsx';
import { Markdown, Plain } from '../parts/text.tsx';
import { When } from '../parts/time.tsx';
import { itemName } from '../steps.ts';

export function Step({ run: { view, tails, events, itemTitles }, step }: { run: LiveRun; step: TimelineStep }) {
  const tail = tails.find((each) => each.step === step.id)?.lines;
  const detail = useApi<StepDetail>(
    `/runs/${view.id}/step`,
    { step: step.id },
    `${step.status} ${step.attempts} ${!tail?.length}`,
  );
  const [launch, setLaunch] = useState<number>();
  const item = itemName(step.id, itemTitles);
  const launches = detail.data?.launches ?? 0;
  const picker = launches > 1 && (
    <select aria-label="Process" value={launch ?? launches} onChange={(event) => setLaunch(Number(event.target.value))}>
      {Array.from({ length: launches }, (_, index) => (
        <option key={index} value={index + 1}>
          Process {index + 1} of {launches}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <p className="meta">
        <Badge status={step.status} words={step.outcome} />
        {item && <strong>{item}</strong>}
        <span>{step.label}</span>
        <When at={step.startedAt} />
        {step.endedAt && <span>{elapsed(step.endedAt - step.startedAt)}</span>}
        {step.costUsd > 0 && <span>{dollars(step.costUsd)}</span>}
      </p>
      {step.status === 'stopped' && <Problem>{events.findLast((event) => event.step === step.id)?.text}</Problem>}
      <Loaded from={detail}>
        {({ said, prompt }) => (
          <>
            {said?.summary && step.kind !== 'command' && (
              <Card title="What it said">
                <Markdown text={said.summary} />
                {said.feedback && said.feedback !== said.summary && (
                  <Fold summary="What it handed on">
                    <Markdown text={said.feedback} />
                  </Fold>
                )}
              </Card>
            )}
            {prompt && (
              <div className="card">
                <Fold summary={<strong>The prompt that it was sent</strong>}>
                  <Plain text={prompt} />
                </Fold>
              </div>
            )}
          </>
        )}
      </Loaded>
      <Card title={step.kind === 'agent' ? 'Activity' : 'Output'} aside={picker}>
        <Log key={launch} run={view.id} step={step} launch={launch} version={tail?.join('\n')} />
      </Card>
      {step.outcome && <Changes run={view.id} of={{ step: step.id }} />}
    </>
  );
}
