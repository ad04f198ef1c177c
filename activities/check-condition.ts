import type { Report, StepCall } from '../src/program/messages.ts';
import type { ConditionSpec } from '../src/program/specs.ts';
import { holds } from '../src/templates/render.ts';
import type { Dependencies } from './dependencies.ts';
import { faultFrom, reportOf } from './process-step.ts';
import { loadStep } from './step-context.ts';

/** Decides a stage's `when`. */
export async function checkCondition(dependencies: Dependencies, call: StepCall): Promise<Report> {
  const store = dependencies.store.run(call.run);
  try {
    const { spec, values } = await loadStep<ConditionSpec>(dependencies, call);
    const isMet = spec.all.every((condition) => holds(condition, values));
    if (!isMet) await store.append({ type: 'stage_skipped', step: call.id, stage: call.stage });
    return reportOf(call, { ending: { kind: 'outcome', outcome: isMet ? 'pass' : 'skip' } });
  } catch (error) {
    return reportOf(call, { ending: await faultFrom(store, error) });
  }
}
