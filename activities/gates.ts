import { join, resolve } from 'node:path';
import { spaceOf } from '../src/program/fleet.ts';
import { dollars } from '../src/program/measures.ts';
import type { Opening, Report, StepCall, Via } from '../src/program/messages.ts';
import { isRecord, own } from '../src/program/own.ts';
import { advances } from '../src/program/program.ts';
import { AUTOMATIC, startingTree } from '../src/program/record.ts';
import type { GateSpec, GateText, StepData } from '../src/program/specs.ts';
import type { EscalationReason } from '../src/program/state.ts';
import { keepSpare } from '../src/shim/spare.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { once } from '../src/store/files.ts';
import { render } from '../src/templates/render.ts';
import { readNote } from '../src/templates/step-values.ts';
import { historyOf } from '../src/workspace/workspace.ts';
import type { Dependencies } from './dependencies.ts';
import { faultFrom, reportOf } from './process-step.ts';
import { loadStep, type StepContext } from './step-context.ts';
import { hashOf } from './step-files.ts';

const REASONS: Record<EscalationReason, string> = {
  spent: 'No automatic round is left.',
  stuck: 'The last round changed nothing and failed in the same way.',
  same: 'The same finding keeps coming back.',
};

const APPROVED_BEFORE = 'This was approved before, but the files have changed since.';
const ANSWER_LIKELY_MS = 3_600_000;
const TIMED_OUT = 'Nobody answered before the timeout.';

type GateStep = StepContext<GateSpec>;

interface Answer {
  gate: string;
  choice: string;
  feedback: string;
  by: string;
  via?: Via;
  ticket?: string;
  /** Shown in place of feedback, though it does not count as any. */
  why?: string;
}

/** Gives the gate's text or, in a headless run, its answer. */
export async function openGate(dependencies: Dependencies, call: StepCall): Promise<Opening | Report> {
  const store = dependencies.store.run(call.run);
  try {
    const step = await loadStep<GateSpec>(dependencies, call);
    const { spec, values } = step;
    const { tree, at, artifacts } = await openingOf(step);
    const timeout = call.node.kind === 'gate' ? call.node.timeout : undefined;
    const latest = call.scope.latest && (await readNote(store.get, call.scope.latest));
    const text = await store.put({
      prompt: [
        call.reason && !spec.isDirect && own(REASONS, call.reason),
        (await isOutdatedApproval(step, tree)) && APPROVED_BEFORE,
        call.budget && describeBudget(call.budget),
        render(spec.prompt, values),
        timeout &&
          `(With no answer by ${new Date(at + timeout.ms).toISOString().replace(/T(.{5}).*/, ' $1 UTC')}, it takes "${timeout.choice}".)`,
      ]
        .filter(Boolean)
        .join(' '),
      artifacts: artifactsOf(step),
      forAgent: spec.forAgent,
      findings: latest?.text ? { stage: latest.stage, text: latest.text } : undefined,
      changes: await changesSoFar(step, tree),
    } satisfies GateText);
    await store.append({
      type: 'gate_opened',
      step: call.id,
      epoch: call.epoch,
      stage: call.stage,
      text,
      tree,
      artifacts,
    });
    if (call.automatic === undefined) {
      keepSpare(ANSWER_LIKELY_MS);
      return { text, at };
    }
    return await accept(dependencies, call, { gate: call.id, choice: call.automatic, feedback: '', by: AUTOMATIC });
  } catch (error) {
    return reportOf(call, { ending: await faultFrom(store, error) });
  }
}

/** The gate of a run that can move may be handled by any worker, so it goes by the files that the last step left. */
const treeOf = async ({ call, workspace }: StepContext, take: 'snapshot' | 'recentSnapshot') =>
  call.workspace.pool ? call.workspace.spaces?.[spaceOf(call)]?.footing?.tree : workspace?.[take]();

const artifactsOf = ({ spec, values, cwd }: GateStep) =>
  spec.artifacts.map((path) => resolve(cwd, render(path, values)));

/** Those in the workspace count through the tree. */
async function digestOfArtifacts(step: GateStep) {
  const paths = artifactsOf(step).filter((path) => `${path}/`.startsWith(join(step.manifest.artifactDir, '/')));
  return shortDigestOf(await Promise.all(paths.map(hashOf)));
}

async function openingOf(step: GateStep) {
  const { dir, call, store } = step;
  const open = async () => {
    const record = call.workspace.pool ? await store.recordReader()() : [];
    const elsewhere = record
      .filter((entry) => entry.type === 'gate_opened')
      .find(({ step: id, epoch }) => id === call.id && epoch === call.epoch);
    const artifacts = elsewhere?.artifacts ?? (await digestOfArtifacts(step));
    return { tree: await treeOf(step, 'recentSnapshot'), at: elsewhere?.at ?? Date.now(), artifacts };
  };
  return once(join(dir, `opened-${call.epoch}.json`), open);
}

async function isOutdatedApproval({ call, store }: GateStep, tree: string | undefined) {
  if (call.reason || call.round === 1) return false;
  const earlier = call.id.replace(/\d+$/, String(call.round - 1));
  const [entry] = await store.recordSince((each) => each.type === 'gate_answered' && each.step === earlier);
  return entry?.type === 'gate_answered' && advances(entry.choice) && (entry.unsteady || entry.tree !== tree);
}

async function changesSoFar({ store, workspace, env }: StepContext, tree: string | undefined) {
  if (!workspace || !tree) return undefined;
  const start = await once(
    join(store.workspaceDir(), 'starting-tree.json'),
    async () => startingTree(workspace.repository, await store.recordReader()()) ?? tree,
  );
  await store.refresh('files');
  const args = ['diff-tree', '-r', '--find-renames', '--stat=76', '--stat-count=15', start, tree];
  return (await historyOf(workspace.repository, env).maybe(args)) || undefined;
}

function describeBudget({ usd, spent, allowance }: NonNullable<StepCall['budget']>) {
  return `The run has spent ${dollars(spent)} of its ${dollars(usd)} budget. "continue" allows ${dollars(allowance)} more.`;
}

/** Gives a report only if the signal is a true answer to one of the open gates. */
export async function takeAnswer(
  dependencies: Dependencies,
  { gates, signal }: { gates: StepCall[]; signal: unknown },
) {
  const answer = gates[0] && isRecord(signal) ? await readAnswer(dependencies, gates[0].run, signal) : undefined;
  const call = gates.find(({ id }) => id === answer?.gate);
  if (!answer || call?.node.kind !== 'gate' || !call.node.choices.includes(answer.choice)) return null;
  return acceptOrFault(dependencies, call, answer);
}

export async function expireGate(dependencies: Dependencies, call: StepCall) {
  const choice = call.node.kind === 'gate' ? call.node.timeout?.choice : undefined;
  return choice === undefined
    ? null
    : acceptOrFault(dependencies, call, { gate: call.id, choice, feedback: '', by: AUTOMATIC, why: TIMED_OUT });
}

const acceptOrFault = (dependencies: Dependencies, call: StepCall, answer: Answer) =>
  accept(dependencies, call, answer).catch(async (error: unknown) =>
    reportOf(call, { ending: await faultFrom(dependencies.store.run(call.run), error) }),
  );

async function readAnswer(
  dependencies: Dependencies,
  run: string,
  signal: Record<string, unknown>,
): Promise<Answer | undefined> {
  const ticket = await dependencies.store.run(run).ticket(signal.id);
  if (ticket?.kind === 'answer') return { ...ticket, ticket: String(signal.id) };
  const { gate, choice, feedback = '' } = signal;
  const isPlain = typeof gate === 'string' && typeof choice === 'string' && typeof feedback === 'string';
  return dependencies.trustsSignals && isPlain ? { gate, choice, feedback, by: 'a signal', via: 'signal' } : undefined;
}

async function accept(dependencies: Dependencies, call: StepCall, answer: Answer): Promise<Report> {
  const store = dependencies.store.run(call.run);
  const { choice, feedback, by, via, ticket, why = feedback } = answer;
  const data = await store.put({ summary: why, feedback: why, outputs: {} } satisfies StepData);
  // An approval is of what the gate showed. If the files or its artifacts were edited while it was open, it vouches for no tree.
  const step = await loadStep<GateSpec>(dependencies, call);
  const [{ tree: shown, artifacts }, tree, now] = await Promise.all([
    openingOf(step),
    treeOf(step, 'snapshot'),
    digestOfArtifacts(step),
  ]);
  const unsteady = shown !== tree || artifacts !== now || undefined;
  await store.append({
    type: 'gate_answered',
    step: call.id,
    choice,
    data,
    by,
    via,
    ticket,
    before: { tree: shown },
    tree,
    unsteady,
  });
  const signature = shortDigestOf([choice, feedback]);
  return reportOf(call, {
    tree,
    ending: { kind: 'outcome', outcome: choice, data, signature, unsteady, hasFeedback: feedback.trim() !== '' },
  });
}
