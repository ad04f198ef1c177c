import { loopOf } from '../../../workflows/interpreter/sequence.ts';
import type { Node, Program } from '../../program/program.ts';

/** Any of the stages that spend a loop may be the one to open its gate. */
export const LOOP_MARK = '*/';

export const wayOf = (step: string, outcome: string) => `${step}: ${outcome}`;

/** Every route and every choice of a pipeline. Those of a pipeline that it includes are for that one's own tests. */
export function waysThrough({ main, post }: Program): string[] {
  function inside(node: Node): string[] {
    if (node.kind === 'for_each') return inside(node.body);
    if (node.kind !== 'sequence' && node.kind !== 'parallel') return [];
    return node.stages
      .filter(({ name }) => !name.includes('.'))
      .flatMap(({ name, node: inner, on }) => {
        const outcomes = [...(inner.kind === 'gate' ? inner.choices : []), ...Object.keys(on)];
        const choices = Object.values(on).flatMap(({ loop: spent }) => {
          const loop = spent && node.kind === 'sequence' ? loopOf(node, spent) : undefined;
          return loop?.exhausted === 'ask' ? loop.gate.choices.map((choice) => wayOf(LOOP_MARK + spent, choice)) : [];
        });
        return [...outcomes.map((outcome) => wayOf(name, outcome)), ...choices, ...inside(inner)];
      });
  }
  return [main, post].flatMap(inside);
}
