import { resolve } from 'node:path';
import { isFile } from '../../store/read-text.ts';
import { fields, filled, map, oneOf, text, wrote } from '../fields.ts';
import { ON_FAIL_LOOP } from '../loops.ts';
import { ignoredShape, onFailSchema, stageType, warnOfIgnored } from './stage-type.ts';

export const subPipeline = stageType(
  { ...ignoredShape, file: filled.optional(), artifact_dir: filled.optional(), on_fail: onFailSchema },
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
      mentions: [],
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

const nextSchema = fields({
  file: filled,
  project: filled.optional(),
  variables: map(text).default({}),
  session_id: text.optional(),
});

export const handoff = stageType(
  {
    ...ignoredShape,
    next: nextSchema.optional(),
    // These say how a connected session should start the next pipeline, which Gatewalk does itself.
    prompt: text.optional(),
    cmux: map(text).optional(),
    timeout_ms: text.optional(),
    on_timeout: oneOf(['stop', 'skip']).optional(),
  },
  ({ next, ...stage }, { value, at }, { keep, projectDir, pipelineDir, found }) => {
    if (!wrote(value, 'next')) at.in('type').error('A handoff needs "next", with the "file" of a pipeline.');
    warnOfIgnored(stage, at);
    return {
      outcomes: ['pass', 'fail'],
      outputs: ['run'],
      mentions: [],
      isLast: true,
      build(scope) {
        if (!next) return undefined;
        const written = scope.path(next.file, at.in('next', 'file'));
        const known = scope.known(written);
        const file = known && [projectDir, pipelineDir].map((folder) => resolve(folder, known)).find(isFile);
        if (file) found.handoffs.push({ file, variables: Object.keys(next.variables) });
        else if (known && !scope.isPromised(next.file, known))
          at.in('next', 'file').error(`There is no ${known} in the project, or beside the pipeline.`);
        const variables = Object.entries(next.variables).map(
          ([key, each]) => [key, scope.prose(each, at.in('next', 'variables', key))] as const,
        );
        const project = next.project === undefined ? undefined : scope.prose(next.project, at.in('next', 'project'));
        const spec = keep({
          kind: 'handoff',
          file: file ? [file] : written,
          project,
          variables: Object.fromEntries(variables),
        });
        return { kind: 'action', spec, reads: scope.reads(), retries: 2 };
      },
    };
  },
);
