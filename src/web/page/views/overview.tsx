import { Fragment } from 'react';
import { figure } from '../../../program/wording.ts';
import type { Outline } from '../../../runs/outline.ts';
import type { RunView } from '../../../runs/view.ts';
import type { Fetched } from '../api.ts';
import type { LiveRun } from '../live.ts';
import { Tail } from '../parts/log.tsx';
import { Card, Loaded, Note } from '../parts/states.tsx';
import { Mark } from '../parts/status.tsx';
import { Markdown, Plain } from '../parts/text.tsx';
import { When } from '../parts/time.tsx';
import { Windowed } from '../parts/windowed.tsx';
import { Link, runPath } from '../router.tsx';
import { isCommand } from '../steps.ts';
import { Graph } from './graph.tsx';
import { Timeline } from './timeline.tsx';

export function Overview({ run, outline }: { run: LiveRun; outline: Fetched<Outline> }) {
  const { view, tails, events } = run;
  return (
    <>
      <Notices view={view} />
      <div className="columns graph-first">
        <Card title="Pipeline">
          <Loaded from={outline}>{(data) => <Graph outline={data} run={run} />}</Loaded>
        </Card>
        <div>
          {view.reports.map(({ stage, text }) => (
            <Card key={stage} title={`Report: ${stage}`}>
              {isCommand(stage, run.steps) ? <Plain text={text} /> : <Markdown text={text} />}
            </Card>
          ))}
          {(view.status === 'running' || tails.length > 0) && (
            <Card title="Working now">
              {tails.length === 0 && <Note>No step is working at this moment.</Note>}
              {tails.map(({ step, lines }) => (
                <div key={step} className="tail">
                  <Link to={runPath(view.id, 'steps', step)} className="line">
                    <Mark status="running" /> <code>{step}</code>
                  </Link>
                  <Tail lines={lines.length > 0 ? lines : ['Nothing yet.']} />
                </div>
              ))}
            </Card>
          )}
          <Timeline run={run} />
          {events.length > 0 && (
            <Card title="Decisions and events">
              <Windowed items={events} rowHeight={56}>
                {(chunk) =>
                  chunk.map(({ type, at, step, text }, index) => (
                    <p key={index} className="event">
                      <small>
                        <When at={at} />{' '}
                        {step && (
                          <>
                            · <code>{step}</code>
                          </>
                        )}
                      </small>
                      {type === 'closed' || type === 'resumed' ? `Run ${text}` : text}
                    </p>
                  ))
                }
              </Windowed>
            </Card>
          )}
          <Details view={view} />
        </div>
      </div>
    </>
  );
}

function Notices({ view }: { view: RunView }) {
  const { id, status, gates, steps, reason, waivers, workspace, projectDir } = view;
  return (
    <>
      {gates.map((gate) => (
        <Link key={gate.id} to={runPath(id, 'gates', gate.id)} className="notice waiting call" data-row>
          <span className="grow">
            <strong>{gate.prompt}</strong> <code>{gate.id}</code>
          </span>
          <span className="button primary">Review</span>
        </Link>
      ))}
      {reason && (
        <div className={`notice ${status}`}>
          {[reason.step, reason.message].filter(Boolean).join(': ')}
          {reason.details && <Plain text={reason.details} />}
        </div>
      )}
      {steps.map(
        ({ id: step, problem, retryAt }) =>
          problem && (
            <p key={step} className="notice waiting">
              {step}: {problem}{' '}
              {retryAt && (
                <>
                  Tried again at <When at={retryAt} />.
                </>
              )}
            </p>
          ),
      )}
      {waivers.length > 0 && <p className="notice waived">Waived: {waivers.join(', ')}</p>}
      {status === 'passed' && workspace !== projectDir && (
        <p className="notice passed">
          Its work is on <code>{view.branch}</code>. Bring it onto your branch with <code>gatewalk land {id}</code>
        </p>
      )}
    </>
  );
}

function Details({ view: { workspace, branch, artifactDir, tokens, runtime } }: { view: RunView }) {
  const used = `${figure(tokens.input)} in, ${figure(tokens.output)} out`;
  const facts = { Workspace: workspace, Branch: branch, Artifacts: artifactDir, Runtime: runtime, Tokens: used };
  return (
    <Card title="Details">
      <dl className="facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </Fragment>
            ),
        )}
      </dl>
    </Card>
  );
}
