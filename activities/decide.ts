import type { Ending, Report, StepCall } from '../src/program/messages.ts';
import type { ConditionSpec, ItemsSpec } from '../src/program/specs.ts';
import { listItems } from '../src/templates/items.ts';
import { holds } from '../src/templates/render.ts';
import type { Dependencies } from './dependencies.ts';
import { fault, faultFrom, reportOf } from './process-step.ts';
import { loadStep, type StepContext } from './step-context.ts';

/** The actions that need only the store: deciding a stage's `when`, and listing a for-each's items. */
export async function decide(dependencies: Dependencies, call: StepCall): Promise<Report> {
  const ending = await loadStep<ConditionSpec | ItemsSpec>(dependencies, call)
    .then((step) => (step.spec.kind === 'condition' ? checkCondition(step, step.spec) : keepItems(step, step.spec)))
    .catch((error: unknown) => faultFrom(dependencies.store.run(call.run), error));
  return reportOf(call, { ending });
}

async function checkCondition({ store, call, values }: StepContext, { all }: ConditionSpec): Promise<Ending> {
  const isMet = all.every((condition) => holds(condition, values));
  if (!isMet) await store.append({ type: 'stage_skipped', step: call.id, stage: call.stage });
  return { kind: 'outcome', outcome: isMet ? 'pass' : 'skip' };
}

async function keepItems({ store, call, values }: StepContext, spec: ItemsSpec): Promise<Ending> {
  const plan = listItems(spec, values);
  if ('problem' in plan) return fault(store, 'unusable', plan.problem);
  const items = await Promise.all(
    plan.items.map(async ({ value, ...item }) => ({ ...item, data: await store.put(value) })),
  );
  await store.append({ type: 'items_listed', step: call.id, items: items.map(({ data }) => data) });
  return { kind: 'outcome', outcome: 'pass', items };
}
