import { join } from 'node:path';
import type { Problem } from '../program/problem.ts';
import { UsageError } from '../program/errors.ts';
import { stagesOf } from '../program/program.ts';
import { compileOnly, dispatchBound, type Bound } from './inspect.ts';
import { findProject } from './project.ts';
import { pipelinesIn, type RunRequest } from './request.ts';

export interface CheckResult {
  file: string;
  valid: boolean;
  stages?: number;
  dispatches?: Bound;
  problems: Problem[];
}

/** Checks one pipeline or, with none named, all of the project's. It needs no engine. */
export function checkPipelines({ pipeline, ...request }: Partial<RunRequest>): CheckResult[] {
  const pipelines = pipeline ? [pipeline] : pipelinesIn(join(findProject(request.projectDir), 'pipelines'));
  if (pipelines.length === 0)
    throw new UsageError('There is no pipeline in ./pipelines. Name one, or its file with -f.');
  return pipelines.map((each) => {
    const { launch, compiled, problems } = compileOnly(
      { ...request, pipeline: each, projectDir: pipeline ? request.projectDir : findProject(request.projectDir) },
      { unbound: true },
    );
    return {
      file: launch.file,
      valid: compiled !== undefined,
      stages: compiled && stagesOf(compiled.program).length,
      dispatches: compiled && dispatchBound(compiled),
      problems,
    };
  });
}
