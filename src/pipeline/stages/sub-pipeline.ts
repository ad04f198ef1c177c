import { resolve } from 'node:path';
import { filled, wrote } from '../fields.ts';
import { ON_FAIL_LOOP } from '../loops.ts';
import { ignoredShape, onFailSchema, stageType, warnOfIgnored } from './stage-type.ts';

export const subPipeline = stageType(
  {
    ...ignoredShape,
    file: filled.optional(),
    artifact_dir: filled.optional().describe("Where the included pipeline's artifacts go."),
    on_fail: onFailSchema,
  },
  (stage, { name, value, at, around }, compilation) => {
    if (!wrote(value, 'file')) at.in('type').error('This stage needs the "file" of a pipeline.');
    warnOfIgnored(stage, at);
    const routes = {
      stop: undefined,
      skip: { fail: { goto: 'next' } },
      human_gate: { fail: { goto: name, loop: ON_FAIL_LOOP } },
    };
    return {
      outcomes: ['pass', 'fail'],
      outputs: [],
      access: 'writes',
      routes: routes[stage.on_fail],
      waiverIsSkip: true,
      build(scope) {
        if (stage.file === undefined) return undefined;
        const file = scope.known(scope.path(stage.file, at.in('file')));
        if (file === undefined) {
          at.in('file').error(
            'Every pipeline is checked at launch, so its file must be known then. Use only variables that have a value.',
          );
          return undefined;
        }
        const folder =
          stage.artifact_dir === undefined ? undefined : scope.path(stage.artifact_dir, at.in('artifact_dir'));
        const bound = scope.ownVariables(folder && { artifact_dir: folder });
        return compilation.include({
          file: resolve(compilation.pipelineDir, file),
          name,
          at: at.in('file'),
          bound,
          artifactDir: folder,
          around,
        });
      },
    };
  },
);
