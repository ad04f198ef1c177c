import { cost } from '../../../program/measures.ts';
import { shortId } from '../../../program/state.ts';
import { statusWords } from '../../../program/wording.ts';
import type { Outline } from '../../../runs/outline.ts';
import type { About } from '../../api.ts';
import { useApi, type Fetched } from '../api.ts';
import type { LiveRun } from '../live.ts';
import { Changes } from '../parts/changes.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Badge } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { Link, runPath } from '../router.tsx';
import { stepPath } from '../steps.ts';
import { Artifacts } from './artifacts.tsx';
import { Controls } from './controls.tsx';
import { Gate } from './gate.tsx';
import { Overview } from './overview.tsx';
import { Prompts } from './prompts.tsx';
import { Step } from './step.tsx';

const TABS = { '': 'Overview', changes: 'Changes', artifacts: 'Artifacts', prompts: 'Prompts' };

export function Run({ run, path: [tab = '', name] }: { run: LiveRun; path: string[] }) {
  const { view, steps, events } = run;
  const { id, status, gates } = view;
  const { temporalUi } = useApi<About>('/about').data ?? {};
  // Only a resume can bring another program.
  const resumes = events.filter(({ type }) => type === 'resumed').length;
  const outline = useApi<Outline>(`/runs/${id}/outline`, {}, resumes);
  const step = steps.find((each) => each.id === name);
  const extra = step ?? (gates.length === 1 ? steps.find((each) => each.id === gates[0]?.id) : undefined);
  return (
    <>
      <header className="run-head">
        <div className="grow">
          <h1>{view.title ?? view.pipeline}</h1>
          <p className="meta">
            <Badge status={status} words={statusWords(view)} />
            <span>
              {view.pipeline} in {view.project}
            </span>
            <code>{id}</code>
            <span>{cost(view)}</span>
            <span>
              started <Ago at={view.createdAt} />
            </span>
            {temporalUi && (
              <a href={`${temporalUi}/${id}`} target="_blank" rel="noreferrer">
                Temporal ↗
              </a>
            )}
          </p>
        </div>
        <Controls view={view} />
      </header>
      <nav className="tabs" aria-label="This run">
        {Object.entries(TABS).map(([to, words]) => (
          <Link key={to} to={to ? runPath(id, to) : runPath(id)} aria-current={to === tab ? 'page' : undefined}>
            {words}
          </Link>
        ))}
        {extra && (
          <Link to={stepPath(id, extra)} aria-current={extra === step ? 'page' : undefined}>
            {extra.kind === 'gate' ? 'Gate' : 'Step'} <code>{shortId(extra.id)}</code>
          </Link>
        )}
      </nav>
      <Tab key={tab in TABS ? tab : `${tab}/${name}`} run={run} tab={tab} name={name} outline={outline} />
    </>
  );
}

function Tab({ run, tab, name, outline }: { run: LiveRun; tab: string; name?: string; outline: Fetched<Outline> }) {
  const ended = run.steps.filter(({ endedAt }) => endedAt).length;
  if (tab === '') return <Overview run={run} outline={outline} />;
  if (tab === 'changes') return <Changes run={run.view.id} version={ended} />;
  if (tab === 'artifacts') return <Artifacts run={run.view.id} chosen={name} version={ended} />;
  if (tab === 'prompts')
    return <Loaded from={outline}>{(data) => <Prompts run={run} outline={data} chosen={name} />}</Loaded>;
  const step = run.steps.find(({ id }) => id === name);
  if (!step) return <Empty title="This run has no such page" />;
  return step.kind === 'gate' ? <Gate run={run} step={step} /> : <Step run={run} step={step} />;
}
