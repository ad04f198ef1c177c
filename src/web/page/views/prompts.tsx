import { useState } from 'react';
import { counted } from '../../../program/wording.ts';
import type { AgentPreview, Outline } from '../../../runs/outline.ts';
import type { StepDetail } from '../../../runs/step-detail.ts';
import { useApi } from '../api.ts';
import type { LiveRun } from '../live.ts';
import { Fold } from '../parts/fold.tsx';
import { Menu } from '../parts/menu.tsx';
import { Card, Empty, Loaded, Note } from '../parts/states.tsx';
import { Plain } from '../parts/text.tsx';
import { runPath } from '../router.tsx';
import { allStages } from '../steps.ts';

const LAYERS = { base: 'base', append: 'overlay, adds', replace: 'overlay, replaces' };

export function Prompts({
  run: { view, steps },
  outline,
  chosen,
}: {
  run: LiveRun;
  outline: Outline;
  chosen?: string;
}) {
  const agents = allStages(outline).filter(({ kind }) => kind === 'agent');
  const stage = chosen ?? agents[0]?.name;
  if (stage === undefined) return <Empty title="No prompts">This pipeline has no agent stage.</Empty>;
  const sentBy = (name: string) =>
    steps.filter((step) => step.kind === 'agent' && step.stage === name).map(({ id }) => id);
  const entries = agents.map(({ name }) => ({
    name,
    note: sentBy(name).length > 0 ? counted(sentBy(name).length, 'step') : 'not yet run',
    to: runPath(view.id, 'prompts', name),
  }));
  return (
    <Menu label="Agent stages" entries={entries} chosen={stage}>
      <StagePrompt key={stage} run={view.id} stage={stage} sent={sentBy(stage)} />
    </Menu>
  );
}

function StagePrompt({ run, stage, sent }: { run: string; stage: string; sent: string[] }) {
  const preview = useApi<AgentPreview>(`/runs/${run}/prompt`, { stage });
  const [step, setStep] = useState(sent.at(-1) ?? '');
  const picker = (
    <select aria-label="Which prompt" value={step} onChange={(event) => setStep(event.target.value)}>
      <option value="">As written</option>
      {sent.map((id) => (
        <option key={id} value={id}>
          As sent to {id}
        </option>
      ))}
    </select>
  );
  return (
    <Loaded from={preview}>
      {({ agent, model, effort, tools, readOnly, role, roleSources, others, prompt }) => (
        <>
          <Card
            title={`Role: ${agent}`}
            aside={
              <span className="muted">
                {[model, effort, readOnly && 'read-only', ...tools].filter(Boolean).join(', ')}
              </span>
            }
          >
            {others && <Note>Another agent may take its place, {others}.</Note>}
            <Plain text={role} />
          </Card>
          <Card title="Where the role comes from">
            {roleSources.map(({ file, how, text }, index) => (
              <div key={index} className={how === 'base' ? '' : 'overlay'}>
                <Fold
                  isOpenAtFirst={how !== 'base'}
                  summary={
                    <>
                      <code className="grow" title={file}>
                        {file}
                      </code>
                      <span className="tag">{LAYERS[how]}</span>
                    </>
                  }
                >
                  <Plain text={text} />
                </Fold>
              </div>
            ))}
          </Card>
          <Card title="Prompt" aside={picker}>
            {step ? <Sent run={run} step={step} /> : <Plain text={prompt} />}
          </Card>
        </>
      )}
    </Loaded>
  );
}

const Sent = ({ run, step }: { run: string; step: string }) => (
  <Loaded from={useApi<StepDetail>(`/runs/${run}/step`, { step })}>
    {({ prompt }) => (prompt ? <Plain text={prompt} /> : <Note>Its agent has not been started.</Note>)}
  </Loaded>
);
