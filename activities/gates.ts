import { join } from 'node:path';
import { spaceOf } from '../src/program/fleet.ts';
import type { Opening, Report, StepCall, Via } from '../src/program/messages.ts';
import { isRecord } from '../src/program/own.ts';
import { AUTOMATIC } from '../src/program/record.ts';
import type { GateSpec, StepData } from '../src/program/specs.ts';
import { keepSpare } from '../src/shim/spare.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { once } from '../src/store/files.ts';
import type { Dependencies } from './dependencies.ts';
import { artifactsOf, gateText, type GateStep } from './gate-text.ts';
import { faultFrom, reportOf } from './process-step.ts';
import { loadStep, type StepContext } from './step-context.ts';
import { hashOf } from './step-files.ts';

const ANSWER_LIKELY_MS = 3_600_000;
const TIMED_OUT = 'Nobody answered before the timeout.';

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
    const { tree, at, artifacts } = await openingOf(step);
    const text = await store.put(await gateText(step, tree, at));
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
