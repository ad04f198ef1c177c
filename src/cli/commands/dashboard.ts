import { realpath } from 'node:fs/promises';
import { UsageError } from '../../program/errors.ts';
import { inOrder, placeOf, statusWords } from '../../program/wording.ts';
import { requireStage } from '../../runs/listed-stages.ts';
import { ANY_RUN, selectRun } from '../../runs/select.ts';
import type { Session } from '../../runs/session.ts';
import type { RunView } from '../../runs/view.ts';
import { watchRuns } from '../../runs/watch-runs.ts';
import { catchInterrupts, followRun, loadDashboard, usesDashboard } from '../follow.ts';
import { marked } from '../format-run.ts';
import { connect, connectToRun, type RunChoice } from '../options.ts';
import { inert, stderr, stdout, toJson } from '../terminal.ts';

interface DashboardOptions extends RunChoice {
  projectDir?: string;
  scope?: string;
  tui?: boolean;
}

export async function dashboard(prefix: string | undefined, options: DashboardOptions) {
  if ((prefix ?? options.run) !== undefined) {
    const { session, id } = await connectToRun(prefix, options, ANY_RUN);
    return showRun(session, id, options);
  }
  const [session, dir] = await Promise.all([connect(), options.projectDir && folderAt(options.projectDir)]);
  if (options.scope !== undefined || (!dir && (await session.store.ids()).length === 1))
    return showRun(session, await selectRun(session, undefined, ANY_RUN), options);

  const wanted = ({ projectDir }: RunView) => !dir || projectDir === dir;
  const leave = catchInterrupts();
  if (usesDashboard(options))
    await (await loadDashboard()).showDashboard(session, { leave, wanted, divert: stderr.divert });
  else await printRuns(session, wanted, options, leave.signal);
  return 0;
}

const folderAt = (path: string) =>
  realpath(path).catch(() => {
    throw new UsageError(`There is no folder ${path}. Give a project's folder with -d, or leave it out.`);
  });

async function showRun(session: Session, id: string, options: DashboardOptions) {
  if (options.scope !== undefined) await requireStage(session, id, options.scope);
  return followRun(session, id, { ...options, since: 0, isOnlooker: true, leave: catchInterrupts() });
}

/** A line for each run, and another whenever its status or its step changes. */
async function printRuns(
  session: Session,
  wanted: (view: RunView) => boolean,
  { json }: RunChoice,
  until: AbortSignal,
) {
  const printed = new Map<string, string>();
  for await (const views of watchRuns(session, until)) {
    for (const view of inOrder(views.filter(wanted))) {
      const { id, status, pipeline, project } = view;
      const line = `${marked(stdout, status, statusWords(view))}  ${inert(`${id}  ${pipeline} in ${project}  ${placeOf(view)}`)}`;
      if (json || line !== printed.get(id)) await stdout.pour(`${json ? toJson(view) : line.trimEnd()}\n`);
      printed.set(id, line);
    }
  }
}
