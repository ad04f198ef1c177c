import { own } from './own.ts';
import { AUTOMATIC, type RecordEntry } from './record.ts';
import { nestedResults, type Result, type Results } from './state.ts';

/** Why a stage does not vouch for a tree. With `saw`, it vouches for that other one. */
export interface Doubt {
  stage: string;
  why: string;
  saw?: string;
}

/**
 * The rule of the commit boundary: the latest run of each required stage passed this very tree, or a person waived it there.
 * Temporal's state only says where to look. The proof is the owner's record.
 */
export function doubtsAbout(tree: string, requires: string[], results: Results, record: RecordEntry[]): Doubt[] {
  return requires.flatMap((stage) => {
    const result = own(results, stage);
    const doubt = result && result.status !== 'skipped' ? doubtAbout(tree, result, record) : { why: 'has not run' };
    return doubt ? [{ stage, ...doubt }] : [];
  });
}

function doubtAbout(tree: string, result: Result, record: RecordEntry[]): Omit<Doubt, 'stage'> | undefined {
  const { status, step, waivedBy, inner, items } = result;
  if (status === 'failed') return { why: 'has not passed' };
  if (status === 'passed' && (inner || items)) {
    const members = nestedResults(result)
      .flatMap((results) => Object.values(results))
      .filter((member) => member.status !== 'skipped');
    return members.length === 0
      ? { why: 'has not run' }
      : members.map((member) => doubtAbout(tree, member, record)).find(Boolean);
  }
  const waiver = waiverAt(waivedBy, record);
  if (status === 'waived' && !waiver) return { why: 'failed, and no person waived it' };
  const entry = record.findLast(
    (each) => (each.type === 'step_ended' || each.type === 'gate_answered') && each.step === step,
  );
  const seen =
    entry?.type === 'gate_answered'
      ? { ...entry, outcome: entry.choice }
      : entry?.type === 'step_ended' && { ...entry, ...entry.ending };
  if (!seen || (!waiver && !('outcome' in seen && seen.outcome === result.outcome)))
    return { why: "is not in the run's record" };
  if (!waiver && 'unsteady' in seen && seen.unsteady) {
    return { why: 'passed, but the files changed meanwhile', saw: seen.before?.tree };
  }
  return seen.tree === tree
    ? undefined
    : { why: `${waiver ? 'was waived' : 'passed'}, but the files have changed since`, saw: seen.tree };
}

/** A person's answer at that gate. */
export function waiverAt(gate: string | undefined, record: RecordEntry[]) {
  return record
    .filter((entry) => entry.type === 'gate_answered')
    .findLast(({ step, by }) => step === gate && by !== AUTOMATIC);
}
