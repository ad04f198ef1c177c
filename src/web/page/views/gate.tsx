import { elapsed } from '../../../program/measures.ts';
import type { GateText } from '../../../program/specs.ts';
import type { StepDetail } from '../../../runs/step-detail.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import { useApi } from '../api.ts';
import type { LiveRun } from '../live.ts';
import { Artifact } from '../parts/artifact.tsx';
import { Changes } from '../parts/changes.tsx';
import { Fold } from '../parts/fold.tsx';
import { Log } from '../parts/log.tsx';
import { Card, Loaded, Note } from '../parts/states.tsx';
import { Mark } from '../parts/status.tsx';
import { Markdown, Plain } from '../parts/text.tsx';
import { Answered } from '../parts/time.tsx';
import { Link } from '../router.tsx';
import { checksBefore, isCommand, stepPath } from '../steps.ts';
import { AnswerForm } from './answer-form.tsx';

/** One gate, by its id: a later gate of the same stage never takes its place under the reader's hand. */
export function Gate({ run, step }: { run: LiveRun; step: TimelineStep }) {
  const { view } = run;
  const detail = useApi<StepDetail>(`/runs/${view.id}/step`, { step: step.id }, step.status);
  const open = view.gates.find(({ id }) => id === step.id);
  const earlier = run.steps.filter(
    (each) => each.stage === step.stage && each.answeredBy && each.startedAt < step.startedAt,
  );
  return (
    <Loaded from={open ? { data: open } : { ...detail, data: detail.data?.gate }}>
      {(gate) => (
        <div className="columns answer-last">
          <Evidence run={run} step={step} gate={gate} />
          <aside className="card decision" aria-label="Your answer">
            <h2>{gate.prompt}</h2>
            {open?.worktree && (
              <p className="muted">
                Its files are in <code>{open.worktree}</code>
              </p>
            )}
            {gate.forAgent && (
              <p className="muted">This gate is meant for the agent that started the run. You may answer it too.</p>
            )}
            <AnswerForm run={view.id} id={step.id} choices={open?.choices} />
            {!open && <Closed step={step} feedback={detail.data?.said?.feedback} />}
            {earlier.slice(-3).map((each) => (
              <Link key={each.id} to={stepPath(view.id, each)} className="earlier">
                <code>{each.id}</code> {each.outcome}, <Answered step={each} />
              </Link>
            ))}
          </aside>
        </div>
      )}
    </Loaded>
  );
}

function Closed({ step, feedback }: { step: TimelineStep; feedback?: string }) {
  if (!step.answeredBy) return <Note>This gate is not open. It opens again when the run is resumed.</Note>;
  return (
    <div className={`notice ${step.status}`} role="status">
      Answered <strong>{step.outcome}</strong> <Answered step={step} />
      {feedback && <blockquote>{feedback}</blockquote>}
    </div>
  );
}

function Evidence({ run: { view, steps }, step, gate }: { run: LiveRun; step: TimelineStep; gate: GateText }) {
  const { findings, artifacts } = gate;
  const checks = checksBefore(step, steps);
  const Findings = isCommand(findings?.stage, steps) ? Plain : Markdown;
  return (
    <div>
      <p className="notice waiting call narrow-only">
        <strong className="grow">{gate.prompt}</strong>
        <button onClick={() => document.querySelector('.decision')?.scrollIntoView()}>Answer ↓</button>
      </p>
      {findings && (
        <Card title={`From ${findings.stage}`}>
          <Findings text={findings.text} />
        </Card>
      )}
      {checks.length > 0 && (
        <Card title="Checks">
          {checks.map((check) => (
            <Fold
              key={check.id}
              isOpenAtFirst={check.status !== 'passed'}
              summary={
                <>
                  <Mark status={check.tree === step.tree ? check.status : 'pending'} />
                  <code>{check.id}</code>
                  <small className="grow">
                    {check.tree !== step.tree && `${check.status}, but on earlier files: `}
                    {check.label}
                  </small>
                  <span className="figure">{elapsed((check.endedAt ?? 0) - check.startedAt)}</span>
                </>
              }
            >
              <Log run={view.id} step={check} />
            </Fold>
          ))}
        </Card>
      )}
      {step.answeredBy && artifacts.length > 0 && (
        <Note>Artifacts are shown as they are now, not as they were then.</Note>
      )}
      {artifacts.map((path) => (
        <Artifact key={path} run={view.id} path={path} />
      ))}
      <Changes run={view.id} of={{ gate: step.id }} />
    </div>
  );
}
