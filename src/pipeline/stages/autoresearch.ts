import { filled } from '../fields.ts';
import { expander, iteratingShape, iterations, requireKeys, role, SENT_BACK } from './iterating.ts';
import { stageType, UNFINISHED } from './stage-type.ts';

const shape = {
  ...iteratingShape,
  artifact: filled.optional().describe('The file that is improved from round to round.'),
  ground_truth: filled.optional().describe('The file that holds the result that is wanted.'),
  output: filled.optional(),
  adjuster: role,
  executor: role,
  max_iterations: iterations.optional(),
};

export const autoresearch = stageType(shape, (stage, source, compilation) => {
  requireKeys(source, 'artifact', 'ground_truth', 'output', 'adjuster', 'executor', 'evaluator');
  const { artifact, ground_truth: truth, output, adjuster, executor, evaluator } = stage;
  if (!artifact || !truth || !output || !adjuster || !executor || !evaluator) return UNFINISHED;
  const { at } = source;
  const { named, dispatch, plain, declare } = expander(stage, source, compilation);
  const sections = [
    { heading: 'Ground Truth', text: 'The result that is wanted is in', path: truth, at: at.in('ground_truth') },
  ];
  const copy = (part: string, version: string, goesWith?: string) =>
    plain(
      part,
      {
        type: 'command',
        run: 'mkdir -p -- "$DIR" && cp -- "$FROM" "$DIR/$TO"',
        env: { FROM: artifact, DIR: '{stage_dir}', TO: `artifact-v${version}.md` },
      },
      { goesWith },
    );

  const adjusting = dispatch({
    part: 'adjuster',
    phase: 'adjuster',
    role: adjuster,
    at: at.in('adjuster'),
    inputs: [artifact, truth],
    preface:
      'Change the artifact, which is your output, so that the task below comes closer to the ground truth when it is done with it.',
    sections,
    keys: { output: artifact, when: SENT_BACK },
    from: { output: at.in('artifact') },
  });
  const executing = dispatch({
    part: 'executor',
    phase: 'executor',
    role: executor,
    at: at.in('executor'),
    inputs: [artifact],
    keys: { output, outputs: stage.outputs },
    from: { output: at.in('output') },
  });
  const work = [adjusting, copy('keep', '{iteration}', named('adjuster')), executing];
  const declaration = declare(
    [copy('start', '0')],
    work,
    { role: evaluator, inputs: [output, truth], sections },
    'executor',
    stage.max_iterations,
  );
  return {
    ...declaration,
    build(scope, inside) {
      scope.input(artifact, at.in('artifact'));
      return declaration.build(scope, inside);
    },
  };
});
