import * as z from 'zod';
import { taskShape } from '../agent-keys.ts';
import { fields, filled, flag, name } from '../fields.ts';
import { expander, iteratingShape, iterations, requireKeys, roleShape, SENT_BACK } from './iterating.ts';
import { stageType, UNFINISHED } from './stage-type.ts';

const stepSchema = fields({
  ...roleShape,
  ...taskShape,
  name,
  output: filled.optional(),
  skip_first: flag.default(false).describe('Leave this step out of the first round.'),
});

export const loop = stageType(
  {
    ...iteratingShape,
    stages: z
      .array(stepSchema)
      .min(1, 'A loop needs at least one step.')
      .optional()
      .describe('The agents that run in each round, before the evaluator.'),
    max_iterations: iterations.optional(),
  },
  (stage, source, compilation) => {
    requireKeys(source, 'stages', 'evaluator', 'max_iterations');
    const { stages: steps, evaluator, max_iterations: max } = stage;
    if (!steps || !evaluator || !max) return UNFINISHED;
    const { named, dispatch, declare } = expander(stage, source, compilation);
    const maker = steps.findLast((step) => !step.skip_first);
    if (!maker) source.at.in('stages').key.error('Every step has "skip_first", so the first round would do nothing.');
    const leader = steps[0]?.skip_first ? steps[0] : undefined;
    const work = steps.map((step, index) => {
      const at = source.at.in('stages', index);
      const hasTask = step.task !== undefined || step.task_file !== undefined;
      const keys = {
        ...(hasTask && { task: step.task, task_file: step.task_file }),
        output: step.output,
        outputs: step === maker ? stage.outputs : undefined,
        when: step === leader ? SENT_BACK : step.skip_first && !leader ? 'iteration != 1' : undefined,
      };
      return dispatch({
        part: step.name,
        role: step,
        at,
        keys,
        goesWith: leader && step.skip_first && step !== leader ? named(leader.name) : undefined,
        from: hasTask ? { task: at.in('task'), task_file: at.in('task_file') } : {},
      });
    });
    return declare([], work, { role: evaluator }, maker?.name ?? '', max);
  },
);
