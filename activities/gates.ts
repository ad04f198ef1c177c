import { resolve } from 'node:path';
import type { Report, StepCall } from '../src/program/messages.ts';
import { isRecord, own } from '../src/program/own.ts';
import type { Digest } from '../src/program/program.ts';
import { AUTOMATIC } from '../src/program/record.ts';
import type { GateSpec, GateText, StepData } from '../src/program/specs.ts';
import type { EscalationReason } from '../src/program/state.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { render } from '../src/templates/render.ts';
import type { Dependencies } from './dependencies.ts';
import { faultFrom, reportOf } from './process-step.ts';
import { loadStep, readNote } from './step-context.ts';

const REASONS: Record<EscalationReason, string> = {
  spent: 'The loop has used all its rounds.',
  stuck: 'The last round changed nothing and failed in the same way.',
  same: 'The same finding keeps coming back.',
};

interface Answer {
  gate: string;
  choice: string;
  feedback: string;
  by: string;
  ticket?: string;
}

/** Gives the gate's text or, in a headless run, its answer. */
export async function openGate(dependencies: Dependencies, call: StepCall): Promise<Digest | Report> {
  const store = dependencies.store.run(call.run);
  try {
    const { spec, values, cwd } = await loadStep<GateSpec>(dependencies, call);
    const latest = call.scope.latest && (await readNote(store, call.scope.latest));
    const text = await store.put({
      prompt: [call.reason && own(REASONS, call.reason), render(spec.prompt, values)].filter(Boolean).join(' '),
      artifacts: spec.artifacts.map((path) => resolve(cwd, render(path, values))),
      findings: latest?.text ? { stage: latest.stage, text: latest.text } : undefined,
    } satisfies GateText);
    await store.append({ type: 'gate_opened', step: call.id, epoch: call.epoch, stage: call.stage, text });
    if (call.automatic === undefined) return text;
    return await accept(dependencies, call, { gate: call.id, choice: call.automatic, feedback: '', by: AUTOMATIC });
  } catch (error) {
    return reportOf(call, { ending: await faultFrom(store, error) });
  }
}

/** Gives a report only if the signal is a true answer to one of the open gates. */
export async function takeAnswer(
  dependencies: Dependencies,
  { gates, signal }: { gates: StepCall[]; signal: unknown },
) {
  const answer = gates[0] && isRecord(signal) ? await readAnswer(dependencies, gates[0].run, signal) : undefined;
  const call = gates.find(({ id }) => id === answer?.gate);
  if (!answer || call?.node.kind !== 'gate' || !call.node.choices.includes(answer.choice)) return null;
  return accept(dependencies, call, answer);
}

async function readAnswer(
  dependencies: Dependencies,
  run: string,
  signal: Record<string, unknown>,
): Promise<Answer | undefined> {
  const ticket = await dependencies.store.run(run).ticket(signal.id);
  if (ticket?.kind === 'answer') return { ...ticket, ticket: String(signal.id) };
  const { gate, choice, feedback = '' } = signal;
  const isPlain = typeof gate === 'string' && typeof choice === 'string' && typeof feedback === 'string';
  return dependencies.trustsSignals && isPlain ? { gate, choice, feedback, by: 'a signal' } : undefined;
}

async function accept(dependencies: Dependencies, call: StepCall, answer: Answer): Promise<Report> {
  const store = dependencies.store.run(call.run);
  const { choice, feedback, by, ticket } = answer;
  const data = await store.put({ summary: feedback, feedback, outputs: {} } satisfies StepData);
  await store.append({ type: 'gate_answered', step: call.id, choice, data, by, ticket });
  const signature = shortDigestOf([choice, feedback]);
  return reportOf(call, {
    ending: { kind: 'outcome', outcome: choice, data, signature, hasFeedback: feedback.trim() !== '' },
  });
}
