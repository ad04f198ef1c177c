import { isRecord } from '../../program/own.ts';
import type { Manifest } from '../../program/record.ts';
import type { StepData } from '../../program/specs.ts';
import type { RunStore } from '../../store/store.ts';
import { readPast, type PastRun, type PastStep } from './record.ts';
import { openRoles, type Judges, type Role } from './roles.ts';
import { SEVERITIES, type Severities } from './types.ts';

export interface JudgedStep extends PastStep {
  /** Absent until it has an outcome. */
  role?: Role;
  /** Which of its stage's rounds it is, in this run or this item. */
  round?: number;
  counts?: Severities;
}

export interface JudgedRun extends PastRun {
  manifest: Manifest;
  steps: JudgedStep[];
}

/** The same for every round of a stage, and different for each item of a for-each. */
const withoutRounds = (step: string) => step.replace(/#\d+(?![\d[])/g, '');

function severitiesIn({ outputs: { counts } }: StepData) {
  if (!isRecord(counts)) return undefined;
  return Object.fromEntries(SEVERITIES.map((severity) => [severity, Number(counts[severity]) || 0])) as Severities;
}

/** All that the figures need to know of one run. */
export async function judgeRun(store: RunStore, manifest: Manifest, judges: Judges): Promise<JudgedRun> {
  const run: JudgedRun = { ...readPast(await store.recordReader()()), manifest };
  const roleOf = openRoles(store, judges);
  const rounds = new Map<string, number>();
  for (const step of run.steps) {
    if (!step.result) continue;
    const { outcome, data } = step.result;
    step.role = await roleOf(step, outcome);
    if (step.role.isRound) {
      const place = withoutRounds(step.id);
      step.round = (rounds.get(place) ?? 0) + 1;
      rounds.set(place, step.round);
    }
    if (data && step.role.checkpoint?.kind === 'report') step.counts = severitiesIn(await store.get<StepData>(data));
  }
  return run;
}
