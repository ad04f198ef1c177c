import { useEffect } from 'react';
import { Keys } from './keys.tsx';
import { useLive, type Live } from './live.ts';
import { Empty, Fallback, Loaded, Problem } from './parts/states.tsx';
import { Link, usePath } from './router.tsx';
import { Inbox } from './views/inbox.tsx';
import { Run } from './views/run.tsx';
import { Runs } from './views/runs.tsx';
import { Statistics } from './views/statistics.tsx';

const SECTIONS = { '': 'Inbox', runs: 'Runs', stats: 'Statistics' };

export function App() {
  const path = usePath();
  const [section = '', id] = path;
  const live = useLive(section === 'runs' ? id : undefined);
  const gates = live.rows?.reduce((sum, row) => sum + row.gates.length, 0) ?? 0;
  useEffect(() => {
    document.title = `${gates > 0 ? `(${gates}) ` : ''}Gatewalk`;
  }, [gates]);
  return (
    <>
      <header className="top">
        <Link to="/" className="brand" aria-label="Gatewalk">
          <img src="/icon.svg" alt="" />
          <span className="wide-only">Gatewalk</span>
        </Link>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, words]) => (
            <Link key={name} to={`/${name}`} aria-current={name === section ? 'page' : undefined}>
              {words}
              {name === '' && gates > 0 && <span className="count">{gates}</span>}
            </Link>
          ))}
        </nav>
        <Keys />
      </header>
      {live.connection === 'lost' && (
        <p className="offline" role="status">
          The connection is lost, so this may be out of date. If the engine has stopped, run <code>gatewalk ui</code>.
        </p>
      )}
      <main>
        <Fallback key={id ?? section} instead={<Problem>This could not be shown. Reload the page.</Problem>}>
          <View path={path} live={live} />
        </Fallback>
      </main>
    </>
  );
}

function View({ path: [section, id, ...rest], live }: { path: string[]; live: Live }) {
  if (live.connection === 'signed-out') {
    return (
      <Empty title="Open this page from your terminal" command="gatewalk ui">
        This command's link signs the browser in, until the engine next starts.
      </Empty>
    );
  }
  if (section === 'runs' && id) {
    const { view, progress, problem } = live.run ?? {};
    const data = view && progress && { view, ...progress };
    return <Loaded from={{ data, error: problem }}>{(run) => <Run run={run} path={rest} />}</Loaded>;
  }
  if (section === 'stats') return <Statistics rows={live.rows ?? []} />;
  if (section !== undefined && section !== 'runs') return <Empty title="There is no such page" />;
  const List = section ? Runs : Inbox;
  return <Loaded from={{ data: live.rows, error: live.problem }}>{(rows) => <List rows={rows} />}</Loaded>;
}
