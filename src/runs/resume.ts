import { reopen } from '../../workflows/interpreter/reopen.ts';
import type { Launch } from '../pipeline/compile.ts';
import { changedSources } from '../pipeline/sources.ts';
import { UsageError } from '../program/errors.ts';
import { own } from '../program/own.ts';
import { stagesOf, type Program } from '../program/program.ts';
import type { RunContext } from '../program/specs.ts';
import { isLive } from '../program/summary.ts';
import { callOffPause, closedState } from './control.ts';
import { execute, requireRuntime } from './execute.ts';
import type { Session } from './session.ts';
import { compileOrThrow, freeze } from './start.ts';
import { requireExecution } from './view.ts';

export interface ResumeOptions {
  from?: string;
  /** Go on with the pipeline as it was when the run started. */
  frozen?: boolean;
  /** Go on with the pipeline as its files are now. */
  reload?: boolean;
  /** Left as it was unless given. */
  headless?: boolean;
}

/** Starts a closed run again where it stood. A live or passed run is left alone, so any number of resumes is safe. */
export async function resumeRun(session: Session, id: string, options: ResumeOptions = {}): Promise<void> {
  const { from, reload } = options;
  await callOffPause(session, id);
  const execution = await requireExecution(session, id);
  const { status } = execution.summary;
  if (isLive(status)) {
    if (from === undefined && !reload) return;
    throw new UsageError(`Run ${id} is ${status}. Pause it before you use --from or --reload.`);
  }
  if (status === 'passed' && from === undefined) return;

  const store = session.store.run(id);
  const closed = await closedState(session, execution);
  const headless = options.headless ?? closed.headless;
  const before = await store.get<Program>(closed.program);
  if (!reload && !options.frozen) refuseIfChanged(await store.get(before.sources));
  const { launch, artifactDir } = await store.manifest();
  const compiled = reload
    ? compileOrThrow({ ...(await store.get<Launch>(launch)), artifactDir, ownArtifactDir: artifactDir, headless })
    : undefined;
  const program = compiled?.program ?? before;
  if (headless) refuseIfUnanswerable(program);
  await requireRuntime(session, program, compiled?.context ?? (await store.get<RunContext>(program.context)));
  const state = { ...reopen(before, closed, { from, reloaded: compiled?.program }), headless };
  await execute(session, program, compiled ? { ...state, program: await freeze(store, compiled) } : state);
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

/** The compiler refuses these for a run that starts headless. This one may be turning headless now. */
function refuseIfUnanswerable(program: Program) {
  const stages = stagesOf(program);
  for (const [index, { name, node, on }] of stages.entries()) {
    if (node.kind !== 'gate') continue;
    const { goto, loop } = own(on, node.headless ?? '') ?? {};
    const goesBack = typeof goto === 'object' && stages.findIndex((stage) => stage.name === goto.stage) <= index;
    if (node.headless === undefined || (goesBack && !loop)) {
      throw new UsageError(
        `A headless run cannot get past the gate "${name}". Give it a "headless" choice that goes on.`,
      );
    }
  }
}
