import { reopen, stageMeant } from '../../workflows/interpreter/reopen.ts';
import { haltIfStalled } from '../../workflows/interpreter/run.ts';
import type { Launch } from '../pipeline/compile.ts';
import { changedSources } from '../pipeline/sources.ts';
import { UsageError } from '../program/errors.ts';
import { stagesOf, type Program } from '../program/program.ts';
import type { Site } from '../program/site.ts';
import type { RunContext } from '../program/specs.ts';
import { namesIn } from '../program/state.ts';
import { isLive } from '../program/summary.ts';
import { callOffPause, closedState, refuseOwnStep } from './control.ts';
import { execute, requireRuntime } from './execute.ts';
import type { Session } from './session.ts';
import { compileOrThrow, freeze } from './start.ts';
import { requireExecution } from './view.ts';
import { reviveWorktree, worktreeOf } from './worktrees.ts';

export interface ResumeOptions {
  from?: string;
  /** Go on with the pipeline as it was when the run started. */
  frozen?: boolean;
  /** Go on with the pipeline as its files are now. */
  reload?: boolean;
  /** Left as it was unless given. */
  headless?: boolean;
  /** A new total for the whole run. */
  budgetUsd?: number;
}

/** Starts a closed run again where it stood. A live or passed run is left alone, so any number of resumes is safe. */
export async function resumeRun(session: Session, id: string, options: ResumeOptions = {}): Promise<void> {
  const { from, reload } = options;
  refuseOwnStep(id);
  await callOffPause(session, id);
  const execution = await requireExecution(session, id);
  const { status } = execution.summary;
  if (isLive(status)) {
    if (from === undefined && !reload && options.budgetUsd === undefined) return;
    throw new UsageError(`Run ${id} is ${status}. Pause it before you use --from, --reload or --budget.`);
  }
  if (status === 'passed' && from === undefined) return;

  const store = session.store.run(id);
  await store.refresh();
  const closed = await closedState(session, execution);
  const headless = options.headless ?? closed.headless;
  const before = await store.get<Program>(closed.program);
  const { launch, artifactDir, site, fleet } = await store.manifest();
  // The pipeline's files are on the machine that the run was started from.
  const isFromHere = !fleet || fleet.home === session.home.queue;
  if (reload && !isFromHere)
    throw new UsageError(`Run ${id} was started on another machine. Only there can it be reloaded.`);
  if (!reload && !options.frozen && isFromHere) refuseIfChanged(await store.get(before.sources));
  const compiled = reload
    ? compileOrThrow({ ...(await store.get<Launch>(launch)), artifactDir, ownArtifactDir: artifactDir, headless })
    : undefined;
  const program = compiled?.program ?? before;
  const context = compiled?.context ?? (await store.get<RunContext>(program.context));
  refuseIfUnfit(context, site, headless);
  await requireRuntime(session, context, options.budgetUsd ?? closed.budget?.usd);

  const resetTo = from === undefined ? undefined : await rewindPoint(session, id, program, from);
  const reopened = reopen(before, closed, { from, resetTo, reloaded: compiled?.program });
  const usd = options.budgetUsd;
  const budget =
    usd === undefined ? closed.budget : { usd, allowance: usd, answers: (closed.budget?.answers ?? 0) + 1 };
  const worktree = fleet?.pool ? undefined : await worktreeOf(session, id);
  if (worktree && closed.workspace.tree) await reviveWorktree(session, worktree, program, closed.workspace.tree);
  const digest = compiled ? await freeze(store, compiled) : closed.program;
  await execute(session, program, haltIfStalled(program, { ...reopened, headless, budget, program: digest }));
}

/** The environment that a paused run had, until the engine next stops for being idle. */
export async function keptEnvironment({ store, environments }: Session, id: string) {
  const claim = await store.run(id).currentEpoch();
  return claim && environments.read(claim.ticket);
}

/** The first step of the stage since the stages before it last ran. Their results are kept, so their files must be. */
async function rewindPoint({ store, notify }: Session, id: string, program: Program, from: string) {
  const stages = stagesOf(program);
  const places = new Map(stages.map(({ name }, place) => [name, place]));
  const index = places.get(stageMeant(from, [...places.keys()]) ?? from);
  if (index === undefined) return undefined;
  if (!stages[index]?.reset) {
    notify(
      'Only a worktree is put back, and not for a member of a parallel block. The run goes on with the files as they are.',
    );
    return undefined;
  }
  const steps = (await store.run(id).recordReader()()).flatMap((entry) => {
    if ((entry.type !== 'step_ended' && entry.type !== 'gate_opened') || entry.step.endsWith('/reset')) return [];
    // A step of a for-each or of a compiled stage counts for the stage that the user sees.
    const names = [entry.stage.replace(/:.*/, ''), ...namesIn(entry.step).reverse()];
    const place = names.map((name) => places.get(name)).find((each) => each !== undefined);
    return place === undefined ? [] : [{ step: entry.step, place }];
  });
  return steps[steps.findLastIndex(({ place }) => place < index) + 1]?.step.replace(/\[\d+\].*/, '');
}

function refuseIfUnfit({ needs, workspace, ships }: RunContext, { kind, repository }: Site, headless: boolean) {
  if (headless && needs.person) {
    throw new UsageError(
      `A headless run cannot get past the gate "${needs.person}". Give it a "headless" choice that goes on.`,
    );
  }
  if (workspace !== kind || (ships.commit && !repository?.start) || (needs.snapshots && !repository)) {
    throw new UsageError(
      'The pipeline now needs another kind of workspace than the run has. Resume with --frozen, or start a new run.',
    );
  }
}

function refuseIfChanged(digests: Record<string, string>) {
  const changed = changedSources(digests);
  if (changed.length === 0) return;
  const lines = [
    'These files have changed since the run read them:',
    ...changed.map((file) => `  ${file}`),
    'Resume with --frozen to go on as it was, or with --reload to use them for the steps still to come.',
  ];
  throw new UsageError(lines.join('\n'));
}
