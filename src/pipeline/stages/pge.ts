import type * as z from 'zod';
import type { Compilation, StageSource } from '../compilation.ts';
import { fields, filled } from '../fields.ts';
import { expander, iteratingShape, iterations, requireKeys, role } from './iterating.ts';
import { stageType, UNFINISHED } from './stage-type.ts';

const TASK_PLAN = '{stage_dir}/task-plan.md';
const CONTRACT = '{stage_dir}/contract.md';

const geShape = {
  ...iteratingShape,
  generator: role,
  contract: fields({
    deliverable: filled.describe('The file that the generator must write.'),
    max_iterations: iterations,
    template: filled.optional().describe('A file whose form the contract follows.'),
    guidance: filled.optional().describe('Advice for the planner, and for the writing of the contract.'),
  })
    .optional()
    .describe('What is to be delivered, and in how many rounds.'),
};
const pgeShape = {
  ...geShape,
  planner: role,
  plan: filled.optional().describe('A file for the planner to start from.'),
};

export const ge = stageType(geShape, declare);

export const pge = stageType(pgeShape, (stage, source, compilation) => {
  requireKeys(source, 'planner');
  return declare(stage, source, compilation);
});

function declare(
  stage: z.output<z.ZodObject<typeof geShape>> & Partial<z.output<z.ZodObject<typeof pgeShape>>>,
  source: StageSource,
  compilation: Compilation,
) {
  requireKeys(source, 'generator', 'evaluator', 'contract');
  const { planner, generator, evaluator, contract, plan } = stage;
  if (!generator || !evaluator || !contract) return UNFINISHED;
  const { at } = source;
  const { named, dispatch, declare: iterate } = expander(stage, source, compilation);
  const { deliverable, template, guidance, max_iterations: max } = contract;
  const deliverableAt = at.in('contract', 'deliverable');
  const planned = planner ? [TASK_PLAN] : [];
  const guided = guidance ? [{ heading: 'Guidance', text: guidance }] : [];
  const agreed = [{ heading: 'Contract', text: 'The work is judged by the contract in', path: CONTRACT, at }];

  const planning =
    planner &&
    dispatch({
      part: 'planner',
      phase: 'planner',
      role: planner,
      at: at.in('planner'),
      preface: 'Write a plan for the task below, for another agent to carry out. Do not carry it out yourself.',
      sections: [
        ...(plan ? [{ heading: 'Plan', text: 'Start from the plan in', path: plan, at: at.in('plan') }] : []),
        ...guided,
      ],
      keys: { output: TASK_PLAN },
    });
  const agreeing = dispatch({
    part: 'contract',
    phase: 'evaluator',
    role: evaluator,
    at: at.in('evaluator'),
    inputs: planner ? planned : generator.inputs,
    preface:
      'Write the contract for the task below: criteria that can be checked, by which its deliverable will be judged. Do not do the task.',
    sections: [
      ...(template
        ? [
            {
              heading: 'Contract Template',
              text: 'Follow the template in',
              path: template,
              at: at.in('contract', 'template'),
            },
          ]
        : []),
      ...guided,
      {
        heading: 'Deliverable',
        text: `Another agent has ${max} rounds at most to produce`,
        path: deliverable,
        at: deliverableAt,
      },
    ],
    keys: { output: CONTRACT },
  });
  const generating = dispatch({
    part: 'generator',
    phase: 'generator',
    role: generator,
    at: at.in('generator'),
    inputs: planned,
    sections: agreed,
    revises: true,
    keys: { output: deliverable, outputs: stage.outputs },
    from: { output: deliverableAt },
  });
  const declaration = iterate(
    [...(planning ? [planning] : []), agreeing],
    [generating],
    { role: evaluator, inputs: [deliverable], sections: agreed },
    'generator',
    max,
  );
  const why = `the contract of "${source.name}" is written before its work. Require "${named('evaluator')}".`;
  return { ...declaration, cannotVouch: () => (/^\{(?:artifact|stage)_dir\}/.test(deliverable) ? undefined : why) };
}
