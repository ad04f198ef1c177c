import type { Gate, Task } from '../program/program.ts';
import type { ActionSpec, ConditionSpec, GateSpec, ItemsSpec } from '../program/specs.ts';
import type { Compilation } from './compilation.ts';

type Keeper = Pick<Compilation, 'keep'>;

/** A step that the engine does itself. Take `reads` from the scope last, once the spec's templates are compiled. */
export function actionNode({ keep }: Keeper, spec: ActionSpec, reads: string[] = []): Task {
  return { kind: 'action', spec: keep(spec), reads, retries: 2 };
}

/** An action that only looks at the run's values. */
export function decisionNode({ keep }: Keeper, spec: ConditionSpec | ItemsSpec, reads: string[]): Task {
  return { kind: 'action', spec: keep(spec), reads, retries: 0, quick: true };
}

export function gateNode({ keep }: Keeper, spec: Omit<GateSpec, 'kind'>, gate: Omit<Gate, 'kind' | 'spec'>): Gate {
  return { kind: 'gate', spec: keep({ kind: 'gate', ...spec } satisfies GateSpec), ...gate };
}
