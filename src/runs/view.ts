import pLimit from 'p-limit';
import type { CallOptions } from '../engine/cluster.ts';
import { ifStopped } from '../engine/embedded.ts';
import { GatewalkError } from '../program/errors.ts';
import { own } from '../program/own.ts';
import { SETUP_STAGE, stagesOf, type Program } from '../program/program.ts';
import type { GateText, RuntimeName, StepData } from '../program/specs.ts';
import { type Fault, namesIn, type StageStatus } from '../program/state.ts';
import { STAGE_CODES, type RunStatus, type RunSummary } from '../program/summary.ts';
import type { RunStore } from '../store/store.ts';
import { findExecution, listExecutions, type Execution } from './executions.ts';
import type { Session } from './session.ts';
import { stirrings } from './stirrings.ts';
import { wantOfWorker } from './waiting.ts';

const QUICKEST_POLL_MS = 15;
const SLOWEST_POLL_MS = 1000;
const READS_AT_ONCE = 50;

/** A run as every front end shows it, and as `--json` prints it. */
export interface RunView {
  id: string;
  pipeline: string;
  project: string;
  /** The first line of its task, if it has one. */
  title?: string;
  status: RunStatus;
  /** A pause or a cancel is waiting for steps to end. */
  halting?: 'paused' | 'cancelled';
  /** In a fleet, the machine that has its files. */
  worker?: string;
  /** On an outside cluster, why a live run is getting nowhere. A list of runs does not say. */
  stalled?: string;
  runtime: RuntimeName;
  createdAt: string;
  sessionId?: string;
  /** Null when all that was spent is unknown. */
  costUsd: number | null;
  budgetUsd?: number;
  /** False if an agent died without saying what it had spent, or its model has no known price. */
  costComplete: boolean;
  tokens: { input: number; output: number };
  projectDir: string;
  workspace: string;
  branch: string | null;
  artifactDir: string;
  /** A failed stage has its `outcome`, where that says more than "fail". */
  stages: { name: string; status: StageStatus; outcome?: string }[];
  /** Steps that are working, or waiting to be tried again. */
  steps: { id: string; stage: string; retryAt?: string; problem?: string }[];
  gates: GateView[];
  loops: RunSummary['loops'];
  /** What the stages marked `show` said, once the run has closed. */
  reports: { stage: string; text: string }[];
  waivers: string[];
  /** Why it paused or failed. */
  reason?: { step?: string; message: string; details?: string };
}

export interface GateView extends GateText {
  id: string;
  stage: string;
  choices: string[];
}

const STATUS_BY_CODE = new Map(Object.entries(STAGE_CODES).map(([status, code]) => [code, status as StageStatus]));

const WORDS: Partial<Record<Fault['cause'], string>> = {
  interrupted: 'It was cut off.',
  unavailable: "The worker could not reach the fleet's git remote. Its log has the cause.",
  budget: 'The budget is spent. Resume with a higher --budget.',
};

export const describeFault = async (store: RunStore, { cause, detail }: Fault) =>
  detail ? store.get<string>(detail) : (WORDS[cause] ?? "The engine's log has the cause.");

/** What a command has to say is what it printed. */
const shownOf = ({ summary, outputs: { stdout } }: StepData) => (typeof stdout === 'string' && stdout) || summary;

async function reasonOf(store: RunStore, reason: RunSummary['reason']): Promise<RunView['reason']> {
  if (!reason) return undefined;
  if ('cause' in reason) return { step: reason.step, message: await describeFault(store, reason) };
  const data = reason.data ? await store.get<StepData>(reason.data) : undefined;
  return {
    step: reason.step,
    message: namesIn(reason.step).includes(SETUP_STAGE)
      ? "The worktree's set-up command failed, before any work began."
      : `It ended in "${reason.outcome}".`,
    details: data?.feedback || undefined,
  };
}

export async function toView(session: Session, { summary, terminated }: Execution): Promise<RunView> {
  const store = session.store.run(summary.id);
  const [manifest, program] = await Promise.all([store.manifest(), store.get<Program>(summary.program)]);
  const { id, status, halting, spend, waivers, loops, reports = [], outcomes = {} } = summary;
  const steps = summary.steps.map(async ({ setback, ...step }) => ({
    ...step,
    retryAt: setback?.retryAt ? new Date(setback.retryAt).toISOString() : undefined,
    problem: setback && (await describeFault(store, setback)),
  }));
  const gates = summary.gates.map(async ({ text, ...gate }) => ({ ...gate, ...(await store.get<GateText>(text)) }));
  return {
    id,
    pipeline: manifest.pipeline,
    project: manifest.project,
    title: manifest.title,
    status,
    halting,
    worker: summary.worker.host,
    runtime: manifest.runtime,
    sessionId: manifest.sessionId,
    createdAt: new Date(manifest.createdAt).toISOString(),
    costUsd: spend.unpriced > 0 && spend.usd === 0 ? null : Number(spend.usd.toFixed(6)),
    budgetUsd: summary.budgetUsd,
    costComplete: spend.unpriced === 0,
    tokens: { input: spend.inputTokens, output: spend.outputTokens },
    projectDir: manifest.projectDir,
    workspace: manifest.site.dir,
    branch: manifest.site.repository?.start?.branch ?? null,
    artifactDir: manifest.artifactDir,
    stages: stagesOf(program).map(({ name }, index) => ({
      name,
      status: STATUS_BY_CODE.get(summary.stages[index] ?? '') ?? 'pending',
      outcome: own(outcomes, name),
    })),
    steps: await Promise.all(steps),
    gates: await Promise.all(gates),
    loops,
    reports: await Promise.all(
      reports.map(async ({ stage, data }) => ({ stage, text: shownOf(await store.get(data)) })),
    ),
    waivers,
    reason: terminated ? { message: 'It was terminated in Temporal.' } : await reasonOf(store, summary.reason),
  };
}

export async function requireExecution(session: Session, id: string, options?: CallOptions): Promise<Execution> {
  const execution = await findExecution(session, id, options);
  if (execution) return execution;
  throw new GatewalkError(`This Temporal server has no run ${id}. Was it started with another TEMPORAL_ADDRESS?`);
}

export async function viewRun(session: Session, id: string): Promise<RunView> {
  const execution = await requireExecution(session, id);
  const [view, stalled] = await Promise.all([toView(session, execution), wantOfWorker(session, execution.summary)]);
  return { ...view, stalled };
}

/** Newest first. */
export async function listRuns(
  session: Session,
  wanted: (status: RunStatus) => boolean = () => true,
): Promise<RunView[]> {
  const executions = (await listExecutions(session)).filter(({ summary }) => wanted(summary.status));
  const limit = pLimit(READS_AT_ONCE);
  const views = await Promise.all(executions.map((each) => limit(toView, session, each)));
  return views.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/**
 * Yields the run now and after each change, until the signal aborts. It brings the engine back after a crash,
 * and waits for it after `engine stop`.
 */
export async function* watchRun(session: Session, id: string, until?: AbortSignal): AsyncGenerator<RunView> {
  const store = session.store.run(id);
  let [last, wasStopped, quietLooks] = ['', false, 0];
  // A run's record grows just before Temporal shows the change, so that is the time to look often.
  const listen = (stir: () => void, done: AbortSignal) =>
    store.watch(() => {
      quietLooks = 0;
      stir();
    }, done);
  const unpromptedMs = () => Math.min(QUICKEST_POLL_MS * 1.5 ** quietLooks++, SLOWEST_POLL_MS);

  for await (const _ of stirrings(listen, { unpromptedMs }, until)) {
    const execution = await requireExecution(session, id, { unlessStopped: last !== '' }).catch(ifStopped);
    if (!execution && !wasStopped)
      session.notify('The engine was stopped. The run goes on after `gatewalk engine start`.');
    wasStopped = !execution;
    if (!execution || JSON.stringify(execution) === last) continue;
    last = JSON.stringify(execution);
    await store.refresh();
    yield await toView(session, execution);
  }
}

/** The first view that the test accepts, or nothing if the signal aborts first. */
export async function waitForRun(session: Session, id: string, test: (view: RunView) => boolean, until?: AbortSignal) {
  for await (const view of watchRun(session, id, until)) if (test(view)) return view;
  return undefined;
}
