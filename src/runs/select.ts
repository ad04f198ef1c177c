import { UsageError } from '../program/errors.ts';
import { isLive, type RunStatus } from '../program/summary.ts';
import type { Session } from './session.ts';
import { listRuns, type RunView } from './view.ts';

const MAX_LISTED = 8;

/** Which runs a command can be about, when none is named. */
export interface Fit {
  test: (status: RunStatus) => boolean;
  /** Completes "No run …". */
  words: string;
  /** Such a run is chosen only if no other fits. */
  isDealtWith?: (session: Session, run: RunView) => Promise<boolean>;
}

export const ANY_RUN: Fit = { test: () => true, words: 'has been started' };
export const LIVE_RUN: Fit = { test: isLive, words: 'is running or waiting' };
export const WAITING_RUN: Fit = { test: (status) => status === 'waiting', words: 'is waiting at a gate' };
export const PASSED_RUN: Fit = {
  test: (status) => status === 'passed',
  words: 'has passed',
  isDealtWith: async ({ store }, { id, workspace, projectDir, worker }) => {
    const [last] = await store.run(id).recordSince(({ type }) => type === 'landed' || type === 'run_closed');
    return last?.type === 'landed' || (workspace === projectDir && !worker);
  },
};
export const UNFINISHED_RUN: Fit = { test: (status) => isLive(status) || status === 'paused', words: 'is under way' };

/** The id of the run that a prefix names or, with no prefix, of the only one that fits. */
export async function selectRun(session: Session, prefix: string | undefined, fit: Fit): Promise<string> {
  const ids = (await session.store.ids()).filter((id) => id.startsWith(prefix?.toLowerCase() ?? ''));
  if (prefix === '') throw new UsageError("The run's id is empty.");
  if (ids[0] && ids.length === 1) return ids[0];
  if (prefix !== undefined) {
    if (ids.length === 0) throw new UsageError(`No run's id starts with "${prefix}". List them with: gatewalk runs`);
    throw new UsageError(
      `"${prefix}" fits ${ids.length} runs: ${ids.slice(0, MAX_LISTED).join(', ')}. Give more of the id.`,
    );
  }
  let runs = await listRuns(session, fit.test);
  const preferences = [
    ({ workspace, projectDir }: RunView) => [workspace, projectDir].includes(process.cwd()),
    ({ status }: RunView) => status !== 'passed',
    ({ status }: RunView) => UNFINISHED_RUN.test(status),
  ];
  for (const prefer of preferences) if (runs.some(prefer)) runs = runs.filter(prefer);
  const open = [];
  for (const run of runs) if (!(await fit.isDealtWith?.(session, run))) open.push(run);
  if (open.length > 0) runs = open;
  if (runs[0] && runs.length === 1) return runs[0].id;
  if (runs.length === 0) throw new UsageError(`No run ${fit.words}.`);
  const rows = runs.slice(0, MAX_LISTED).map(({ id, pipeline, status }) => `  ${id}  ${pipeline}  ${status}`);
  throw new UsageError([`${runs.length} runs fit. Name one:`, ...rows].join('\n'));
}
