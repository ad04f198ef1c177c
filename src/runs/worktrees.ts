import { join } from 'node:path';
import { GatewalkError } from '../program/errors.ts';
import type { Program } from '../program/program.ts';
import type { Repository, Script } from '../program/site.ts';
import type { RunContext } from '../program/specs.ts';
import { runScript } from '../shim/script-job.ts';
import { tipOf, withoutRepository } from '../workspace/git.ts';
import { worktreeExists } from '../workspace/removal.ts';
import { remakeWorktree } from '../workspace/revival.ts';
import { historyOf, openWorkspace } from '../workspace/workspace.ts';
import type { Session } from './session.ts';

const SHOWN_OUTPUT = 4000;

/** Runs a script from this process. Ctrl-C stops it, with all that it started. */
export async function runHere(script: Script, env: Session['env']) {
  const done = new AbortController();
  const stop = new Promise<void>((resolve) => {
    const listener = () => resolve();
    process.on('SIGINT', listener).on('SIGTERM', listener);
    done.signal.addEventListener('abort', () => process.off('SIGINT', listener).off('SIGTERM', listener));
  });
  return runScript(script, env, stop).finally(() => done.abort());
}

export async function runOrThrow({ env }: Session, what: string, script: Script) {
  const { code, how, output } = await runHere(script, withoutRepository(env));
  if (code !== 0) throw new GatewalkError(`${what} ${how}.\n${output.slice(-SHOWN_OUTPUT)}`.trim());
}

/** What the commands that work on a run's worktree need. Nothing for a run in place. `instead` stands in for its repository. */
export async function worktreeOf(session: Session, id: string, instead?: Repository) {
  const store = session.store.run(id);
  const manifest = await store.manifest();
  const [kind, repository] = [manifest.site.kind, instead ?? manifest.site.repository];
  const branch = repository?.start?.branch;
  if (kind !== 'worktree' || !repository?.start || !branch) return undefined;
  const workspace = openWorkspace(
    { run: id, repository, privateDir: join(store.workspaceDir(), instead ? 'landing' : '') },
    session.env,
  );
  return {
    id,
    store,
    manifest,
    repository,
    branch,
    fork: repository.start.fork,
    history: historyOf(repository, session.env),
    workspace,
    exists: () => worktreeExists(workspace),
  };
}

export type RunWorktree = NonNullable<Awaited<ReturnType<typeof worktreeOf>>>;

/** Makes a worktree again that `clean`, or anything else, has removed. `tree` is the run's last snapshot. */
export async function reviveWorktree(session: Session, run: RunWorktree, program: Program, tree: string) {
  const { store, repository, branch, history, workspace } = run;
  if (run.exists()) return;
  session.notify(`Making the run's worktree again, in ${repository.root}`);
  const cleaned = (await store.recordReader()()).findLast(({ type }) => type === 'cleaned' || type === 'run_opened');
  const { commit, tree: last } = cleaned?.type === 'cleaned' ? cleaned : { commit: run.fork, tree };
  if (!(await tipOf(history, branch))) await history(['branch', '--no-track', branch, commit]);
  const { setup } = (await store.get<RunContext>(program.context)).project;
  await remakeWorktree(
    workspace,
    { branch },
    { tree: last, setup, runOrThrow: (what, script) => runOrThrow(session, what, script) },
  );
}
