import { DEFAULT_RUNTIME } from '../../agents/runtimes/index.ts';
import type { Outcome } from '../../program/messages.ts';
import type { Digest, Step } from '../../program/program.ts';
import { AUTOMATIC, type RecordEntry } from '../../program/record.ts';
import { addSpend, NO_SPEND, type Spend } from '../../program/state.ts';
import type { RunStatus } from '../../program/summary.ts';

const UNKNOWN_SPEND: Spend = { ...NO_SPEND, unpriced: 1 };

/** A step or a gate, over all its attempts and all the run's resumes. */
export interface PastStep {
  id: string;
  stage: string;
  kind: Step['kind'];
  model?: string;
  /** The program that it last ran under. */
  program: Digest;
  /** What each attempt spent, once it has ended. */
  attempts: Map<number, Spend | undefined>;
  /** How long it worked or, for a gate, was open. */
  ms: number;
  result?: Pick<Outcome, 'outcome' | 'data' | 'findings'> & { at: number; automatic?: boolean };
}

export interface PastRun {
  steps: PastStep[];
  /** Absent until it has closed, and again once it is resumed. */
  status?: RunStatus;
  hasFailed: boolean;
  waivers: string[];
  workingMs: number;
  waitingMs: number;
}

export const spendOf = ({ attempts }: PastStep) => [...attempts.values()].reduce<Spend>(addSpend, NO_SPEND);

/** Reads a run's record once. Nothing is counted past its last entry. */
export function readPast(record: RecordEntry[]): PastRun {
  const run = { status: undefined as RunStatus | undefined, hasFailed: false, waivers: [] as string[] };
  const time = { workingMs: 0, waitingMs: 0 };
  const steps = new Map<string, PastStep>();
  const working = new Map<PastStep, { attempt: number; since: number }>();
  const waiting = new Map<PastStep, number>();
  let program = '';
  let now = record[0]?.at ?? 0;

  function stepFor({ step: id, stage }: { step: string; stage: string }, kind: PastStep['kind']) {
    const step: PastStep = steps.get(id) ?? { id, stage, kind, program, attempts: new Map(), ms: 0 };
    steps.set(id, step);
    step.program = program;
    return step;
  }

  /** An agent that is given up on before it has ended never says what it spent. */
  function stopWork(step: PastStep, isLost: boolean) {
    const work = working.get(step);
    if (!work) return;
    working.delete(step);
    step.ms += now - work.since;
    if (isLost && step.kind === 'agent') step.attempts.set(work.attempt, UNKNOWN_SPEND);
  }

  function stopWaiting(gate: PastStep) {
    gate.ms += now - (waiting.get(gate) ?? now);
    waiting.delete(gate);
  }

  for (const entry of record) {
    // The clock may have been put back.
    const passed = Math.max(0, entry.at - now);
    now += passed;
    if (working.size > 0) time.workingMs += passed;
    else if (waiting.size > 0) time.waitingMs += passed;

    if (entry.type === 'run_opened' || entry.type === 'run_closed') {
      for (const step of working.keys()) stopWork(step, true);
      for (const gate of waiting.keys()) stopWaiting(gate);
      if (entry.type === 'run_opened') [program, run.status] = [entry.program, undefined];
      else [run.status, run.waivers] = [entry.status, entry.waivers];
      run.hasFailed ||= run.status === 'failed';
    } else if (entry.type === 'step_started') {
      const step = stepFor(entry, entry.kind);
      if (step.attempts.has(entry.attempt)) continue;
      stopWork(step, true);
      step.model = entry.model ?? (entry.runtime === DEFAULT_RUNTIME ? undefined : entry.runtime);
      step.attempts.set(entry.attempt, undefined);
      working.set(step, { attempt: entry.attempt, since: now });
    } else if (entry.type === 'step_ended') {
      const { attempt, ending, spend = NO_SPEND } = entry;
      const step = steps.get(entry.step);
      if (!step) continue;
      if (working.get(step)?.attempt === attempt) stopWork(step, false);
      // Two activities may attend one attempt, and both report it.
      if (entry.spend || !step.attempts.get(attempt)) step.attempts.set(attempt, spend);
      if (ending.kind === 'outcome') step.result ??= { ...ending, at: entry.at };
    } else if (entry.type === 'gate_opened') {
      const gate = stepFor(entry, 'gate');
      if (!waiting.has(gate) && !gate.result) waiting.set(gate, now);
    } else if (entry.type === 'gate_answered') {
      const gate = steps.get(entry.step);
      if (!gate) continue;
      stopWaiting(gate);
      gate.result = { outcome: entry.choice, at: entry.at, automatic: entry.by === AUTOMATIC };
    }
  }
  for (const step of working.keys()) stopWork(step, false);
  return { ...run, ...time, steps: [...steps.values()] };
}
