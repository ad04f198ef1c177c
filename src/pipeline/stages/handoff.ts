import { resolve } from 'node:path';
import type { HandoffSpec } from '../../program/specs.ts';
import { isFile } from '../../store/read-text.ts';
import { fields, filled, map, oneOf, text, wrote } from '../fields.ts';
import { actionNode } from '../steps.ts';
import { ignoredShape, stageType, warnOfIgnored } from './stage-type.ts';

const nextSchema = fields({
  file: filled,
  project: filled.optional().describe("The next run's project name."),
  variables: map(text).default({}).describe("The next run's variables, as templates."),
  session_id: text.optional().describe('Accepted from CCCP, and not used.'),
});

export const handoff = stageType(
  {
    ...ignoredShape,
    next: nextSchema.optional().describe('The pipeline to start when this one is done.'),
    // These say how a connected session should start the next pipeline, which Gatewalk does itself.
    prompt: text.optional().describe('Accepted from CCCP, and not used.'),
    cmux: map(text).optional().describe('Accepted from CCCP, and not used.'),
    timeout_ms: text.optional().describe('Accepted from CCCP, and not used.'),
    on_timeout: oneOf(['stop', 'skip']).optional().describe('Accepted from CCCP, and not used.'),
  },
  ({ next, ...stage }, { value, at }, compilation) => {
    const { projectDir, pipelineDir, found } = compilation;
    if (!wrote(value, 'next')) at.in('type').error('A handoff needs "next", with the "file" of a pipeline.');
    warnOfIgnored(stage, at);
    return {
      outcomes: ['pass', 'fail'],
      outputs: ['run'],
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
        const spec: HandoffSpec = {
          kind: 'handoff',
          file: file ? [file] : written,
          project,
          variables: Object.fromEntries(variables),
        };
        return actionNode(compilation, spec, scope.reads());
      },
    };
  },
);
