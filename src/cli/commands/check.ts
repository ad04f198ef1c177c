import { counted } from '../../program/wording.ts';
import { checkPipelines } from '../../runs/check.ts';
import { describeBound } from '../format-counts.ts';
import { printProblems, shortPath } from '../format-problems.ts';
import { toRequest, type PipelineOptions } from '../options.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export function check(name: string | undefined, options: PipelineOptions) {
  const results = checkPipelines(toRequest([name], options));
  const valid = results.every((result) => result.valid);
  if (options.json) {
    const pipelines = results.map(({ problems: _problems, ...pipeline }) => pipeline);
    printJson({ valid, pipelines, problems: results.flatMap(({ problems }) => problems) });
    return valid ? 0 : 2;
  }
  for (const { file, stages = 0, dispatches, problems } of results) {
    printProblems(stderr, problems);
    const errors = problems.filter(({ severity }) => severity === 'error').length;
    if (!dispatches) stderr.line(`${stderr.paint('red', '✗')} ${shortPath(file)}: ${counted(errors, 'error')}`);
    else
      stdout.line(
        `${stdout.paint('green', '✓')} ${shortPath(file)}: ${counted(stages, 'stage')}. ${describeBound(dispatches)}`,
      );
  }
  return valid ? 0 : 2;
}
