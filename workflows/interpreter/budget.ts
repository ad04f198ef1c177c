import type { Report, StepCall } from '../../src/program/messages.ts';
import type { RunState } from '../../src/program/state.ts';

const ROUNDING_USD = 1e-9;

/** The id that the budget's gate has now, or nothing while there is money left. */
export function budgetGateId({ budget, spend }: RunState): string | undefined {
  return budget && budget.usd - spend.usd <= ROUNDING_USD ? `run/budget#${budget.answers + 1}` : undefined;
}

export const budgetLeft = ({ budget, spend }: RunState) => budget && Math.max(0, budget.usd - spend.usd);

/**
 * Shares out what is left among calls that are about to start. Working agents keep what they were given, since their
 * cost is known only when they end. An agent for which nothing is left is held back.
 */
export function withinBudget(starting: StepCall[], working: StepCall[]): StepCall[] {
  const promised = working.reduce((sum, { maxUsd = 0 }) => sum + maxUsd, 0);
  // A command in another branch may soon lead to an agent, so it counts for a share too.
  const shares = starting.length + working.filter(({ maxUsd }) => maxUsd === undefined).length;
  return starting.flatMap((call) => {
    if (call.maxUsd === undefined) return [call];
    return call.maxUsd - promised > ROUNDING_USD ? [{ ...call, maxUsd: (call.maxUsd - promised) / shares }] : [];
  });
}

export function afterBudgetAnswer(state: RunState, report: Report): RunState {
  if (!state.budget) return state;
  if (report.kind === 'fault') {
    return {
      ...state,
      halt: { status: 'paused', drain: true, fault: { cause: 'blocked', detail: report.detail, step: report.step } },
    };
  }
  const budget = { ...state.budget, answers: state.budget.answers + 1 };
  if (report.outcome !== 'continue') return { ...state, budget, halt: { status: 'cancelled', drain: false } };
  return { ...state, budget: { ...budget, usd: state.spend.usd + budget.allowance } };
}
