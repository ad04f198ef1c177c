import { own } from '../../src/program/own.ts';
import type { Loop, Stage } from '../../src/program/program.ts';
import type { EscalationReason, LoopCounter, Result, Results } from '../../src/program/state.ts';

export const FRESH_COUNTER: LoopCounter = { used: 0, findings: {} };

/** What one pass over a cycle's stages produced. Unknown outside git, where no change to a file can be seen. */
export function roundSignature(cycle: Stage[], results: Results, last: Result): string | undefined {
  if (!last.tree) return undefined;
  return [last.step.replace(/#\d+$/, ''), last.tree, ...cycle.map(({ name }) => own(results, name)?.signature)].join();
}

/** Counts a round that asks to go again, and says why it may not, if so. */
export function countRound(
  loop: Loop,
  counter: LoopCounter,
  round: { signature?: string; findings: string[] },
): { counter: LoopCounter; refusal?: EscalationReason } {
  const recurrences = round.findings.map((finding) => [finding, (own(counter.findings, finding) ?? 0) + 1] as const);
  const findings = loop.same === undefined ? {} : { ...counter.findings, ...Object.fromEntries(recurrences) };
  const seen = { used: counter.used, lastRound: round.signature, findings };
  if (counter.used >= loop.max) return { counter: seen, refusal: 'spent' };
  if (loop.exhausted === 'ask') {
    if (round.signature && round.signature === counter.lastRound) return { counter: seen, refusal: 'stuck' };
    if (recurrences.some(([, times]) => times >= (loop.same ?? Infinity))) return { counter: seen, refusal: 'same' };
  }
  return { counter: { ...seen, used: counter.used + 1 } };
}
