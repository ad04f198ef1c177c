import type { Outcome, Report } from '../../src/program/messages.ts';
import { advances, type Step, type Task } from '../../src/program/program.ts';
import type { Entry, Fault, Finished, Note, Progress, StepCursor } from '../../src/program/state.ts';

const BACKOFF_SECONDS = [1, 5, 15, 30, 60, 120, 300];
const LONGEST_BACKOFF_SECONDS = 600;

export const startStep = (entry: Entry): StepCursor => ({ kind: 'step', entry, attempt: 1, faults: 0 });

/** The step after its process was stopped part-way. */
export const interrupt = (cursor: StepCursor): StepCursor => ({ ...cursor, attempt: cursor.attempt + 1, cutOff: true });

/** What a step waits for: itself or, when it was cut off and may not simply run again, its gate. */
export function awaited(step: Step, cursor: StepCursor): { node: Step; id: string } {
  return step.kind !== 'gate' && step.cutOff && cursor.cutOff
    ? { node: step.cutOff, id: `${cursor.entry.id}/cut-off#${cursor.attempt - 1}` }
    : { node: step, id: cursor.entry.id };
}

export function deliverToStep(step: Step, cursor: StepCursor, report: Report, at: number): Progress {
  const { node, id } = awaited(step, cursor);
  if (report.step !== id || report.attempt !== cursor.attempt) return cursor;
  if (report.kind === 'fault') {
    const { cause, detail, until } = report;
    return afterFault(node, cursor, { cause, detail, until }, at);
  }
  return node === step ? finish(step, cursor, report) : afterCutOff(cursor, report);
}

function finish(step: Step, { entry }: StepCursor, report: Outcome & Report): Finished {
  const { outcome, data, tree, signature, unsteady, findings, items } = report;
  const unread =
    step.kind === 'agent' ? [] : entry.notes.filter((note) => note.fromPerson || (step.kind !== 'gate' && step.relays));
  const said: Note[] = report.hasFeedback && data ? [{ step: entry.id, outcome, data, fromPerson: true }] : [];
  const status = advances(outcome) ? 'passed' : 'failed';
  const result = { step: entry.id, outcome, status, data, tree, signature, unsteady } as const;
  return { kind: 'finished', result, notes: [...unread, ...said], findings, items };
}

function afterFault(step: Step, cursor: StepCursor, fault: Fault, at: number): Progress {
  const next = { ...cursor, attempt: cursor.attempt + 1 };
  if (fault.cause === 'unusable') return stop(next, { outcome: 'error', fault });
  if (fault.cause === 'blocked' || step.kind === 'gate') return { ...next, setback: fault };
  if (fault.cause === 'usage_limit' || fault.cause === 'budget')
    return { ...next, setback: { ...fault, retryAt: fault.until ?? at } };
  if (step.cutOff) return interrupt(cursor);
  return { ...next, faults: cursor.faults + 1, setback: { ...fault, retryAt: retryTime(step, cursor.faults, at) } };
}

function retryTime(step: Task, faults: number, at: number) {
  return faults < step.retries ? at + 1000 * (BACKOFF_SECONDS[faults] ?? LONGEST_BACKOFF_SECONDS) : undefined;
}

function afterCutOff(cursor: StepCursor, { outcome, data, tree, step }: Outcome & Report): Progress {
  if (outcome === 'retry') return { ...cursor, attempt: cursor.attempt + 1, cutOff: false, setback: undefined };
  if (outcome !== 'waive') return stop(interrupt(cursor), { outcome: 'error', fault: { cause: 'interrupted' } });
  const result = { step: cursor.entry.id, outcome: 'fail', status: 'waived', data, tree, waivedBy: step } as const;
  return { kind: 'finished', result, notes: cursor.entry.notes };
}

function stop(restart: StepCursor, why: { outcome: string; fault: Fault }): Finished {
  return { kind: 'finished', result: { step: restart.entry.id, status: 'failed', ...why }, notes: [], restart };
}
