import { checkPipelines } from '../../runs/check.ts';
import { printProblems, shortPath } from '../format-problems.ts';
import { toRequest, type PipelineOptions } from '../options.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export function check(name: string | undefined, options: PipelineOptions) {
  const results = checkPipelines(toRequest([name], options));
  const valid = results.every((result) => result.valid);
  if (options.json) {
    const pipelines = results.map((result) => ({ file: result.file, valid: result.valid, stages: result.stages }));
    printJson({ valid, pipelines, problems: results.flatMap(({ problems }) => problems) });
    return valid ? 0 : 2;
  }
  for (const { file, stages, problems } of results) {
    printProblems(stderr, problems);
    const errors = problems.filter(({ severity }) => severity === 'error').length;
    if (errors > 0)
      stderr.line(`${stderr.paint('red', '✗')} ${shortPath(file)}: ${errors} ${errors === 1 ? 'error' : 'errors'}`);
    else
      stdout.line(`${stdout.paint('green', '✓')} ${shortPath(file)}: ${stages} ${stages === 1 ? 'stage' : 'stages'}`);
  }
  return valid ? 0 : 2;
}
