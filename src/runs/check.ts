import { join } from 'node:path';
import { compile } from '../pipeline/compile.ts';
import type { Problem } from '../program/problem.ts';
import { UsageError } from '../program/errors.ts';
import { stagesOf } from '../program/program.ts';
import { homeDir } from '../store/home.ts';
import { pipelinesIn, toLaunch, type RunRequest } from './request.ts';

export interface CheckResult {
  file: string;
  valid: boolean;
  stages?: number;
  problems: Problem[];
}

/** Checks one pipeline or, with none named, all of the project's. It needs no engine. */
export function checkPipelines({ pipeline, ...request }: Partial<RunRequest>): CheckResult[] {
  const pipelines = pipeline ? [pipeline] : pipelinesIn(join(request.projectDir ?? '.', 'pipelines'));
  if (pipelines.length === 0)
    throw new UsageError('There is no pipeline in ./pipelines. Name one, or its file with -f.');
  return pipelines.map((each) => {
    const launch = toLaunch({ ...request, pipeline: each });
    const ownArtifactDir = join(homeDir(), 'runs', 'RUN', 'artifacts');
    const { compiled, problems } = compile({ ...launch, ownArtifactDir, headless: request.headless, unbound: true });
    return {
      file: launch.file,
      valid: compiled !== undefined,
      stages: compiled && stagesOf(compiled.program).length,
      problems,
    };
  });
}
