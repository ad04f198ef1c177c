import type { RuntimeName } from '../../program/specs.ts';
import { prepareDemo } from '../../runs/demo.ts';
import type { RunRequest } from '../../runs/request.ts';
import { resumeRun, type ResumeOptions } from '../../runs/resume.ts';
import { ANY_RUN } from '../../runs/select.ts';
import type { Session } from '../../runs/session.ts';
import { startRun } from '../../runs/start.ts';
import { catchInterrupts, followRun, loadDashboard, usesDashboard } from '../follow.ts';
import { printProblems } from '../format-problems.ts';
import {
  connect,
  connectToRun,
  toNamedRequest,
  type PipelineOptions,
  type Reporting,
  type RunChoice,
} from '../options.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

interface Following extends Reporting {
  detach?: boolean;
  tui?: boolean;
}

/** Prints the run's id as soon as `begin` has it going, and then follows it. */
async function attend(session: Session, options: Following, begin: () => Promise<string>) {
  const since = Date.now();
  const leave = catchInterrupts();
  const begun = begin();
  // A failure to load is met again where it is needed.
  if (usesDashboard(options) && !options.detach) loadDashboard().catch(() => {});
  const id = await begun;
  const out = options.json ? stderr : stdout;
  if (options.detach && options.json) printJson({ id });
  else out.line(id);
  if (options.detach && !leave.signal.aborted) return 0;
  if ((await session.store.run(id).manifest()).runtime === 'scripted') {
    out.line(out.paint('dim', 'The agents are scripted: they play a scenario, and no model is called.'));
  }
  return followRun(session, id, { ...options, since, leave });
}

async function start(request: RunRequest, options: Following) {
  const session = await connect();
  return attend(session, options, async () => {
    const { id, warnings } = await startRun(session, request);
    printProblems(stderr, warnings);
    return id;
  });
}

export function run(name: string | undefined, task: string[], options: PipelineOptions & Following) {
  return start(toNamedRequest([name, ...task], options, 'run fix "the task"'), options);
}

export async function resume(
  prefix: string | undefined,
  options: RunChoice & ResumeOptions & Following & { budget?: number },
) {
  const { session, id } = await connectToRun(prefix, options, ANY_RUN);
  return attend(session, options, () =>
    resumeRun(session, id, { ...options, budgetUsd: options.budget }).then(() => id),
  );
}

export async function demo(options: Following & { runtime: RuntimeName }) {
  const request = await prepareDemo(options.runtime);
  stderr.line(stderr.paint('dim', `The demo fixes a real bug in a scratch repository: ${request.projectDir}`));
  return start({ ...request, headless: !usesDashboard(options) && !options.detach }, options);
}
