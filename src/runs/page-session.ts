import type { Cluster } from '../engine/cluster.ts';
import { UsageError } from '../program/errors.ts';
import { isLive } from '../program/summary.ts';
import { savedEnvironments } from '../store/environments.ts';
import { fileStore } from '../store/file-store.ts';
import type { Home } from '../store/home.ts';
import { callOffPause } from './control.ts';
import { handedOverEnvironment } from './page-access.ts';
import { keptEnvironment, resumeRun, type ResumeOptions } from './resume.ts';
import type { Session } from './session.ts';
import { viewRun } from './view.ts';

/** The page's session inside the embedded engine. Its environment is the engine's bare one, which no step may get. */
export const engineSession = (home: Home, cluster: Cluster): Session => ({
  home,
  cluster,
  store: fileStore(home.dir),
  environments: savedEnvironments(home.dir),
  env: process.env,
  via: 'web',
  notify: console.error,
});

/** Resumes with the environment that a paused run had, or else with the one that `gatewalk ui` handed over. */
export async function resumeFromPage(session: Session, id: string, options: ResumeOptions) {
  await callOffPause(session, id);
  const { status } = await viewRun(session, id);
  if (isLive(status) || status === 'passed') return;
  const kept = status === 'paused' ? await keptEnvironment(session, id) : undefined;
  const env = kept ?? (await handedOverEnvironment(session));
  if (!env) {
    throw new UsageError(
      `The page has no shell's environment to give this run's steps. In a terminal, run: gatewalk resume ${id}`,
    );
  }
  await resumeRun({ ...session, env }, id, options);
}
