import { MAX_BYTES } from '../plans/limits.ts';
import type { Plan } from '../plans/plan.ts';
import { openTasks, readPlan } from '../plans/read-plan.ts';
import { UsageError } from '../program/errors.ts';
import { libraryPath } from '../store/package.ts';
import { readText } from '../store/read-text.ts';
import { planItems } from '../templates/items.ts';
import { readGiven } from './given-file.ts';

export interface PlanView extends Plan {
  /** The ids of the open tasks, in the order in which they can start. Those in one list can run side by side. */
  waves: string[][];
}

export const planTemplate = () => readText(libraryPath('agents', 'plan-template.block.md'));

export function inspectPlan(file: string): PlanView {
  const plan = readPlan(readGiven(file, MAX_BYTES), file);
  return { ...plan, waves: wavesOf(plan) };
}

function wavesOf(plan: Plan) {
  const tasks = openTasks(plan);
  const planned = planItems(tasks, 'by_files');
  if ('problem' in planned) throw new UsageError(planned.problem);
  const known = new Map<number, number>();
  const waveOf = (index: number): number => {
    const { after = [], behind = [] } = planned.items[index] ?? {};
    const wave = known.get(index) ?? Math.max(-1, ...[...after, ...behind].map(waveOf)) + 1;
    known.set(index, wave);
    return wave;
  };
  const waves: string[][] = [];
  for (const [index, { id }] of tasks.entries()) (waves[waveOf(index)] ??= []).push(id);
  return waves;
}
