import { resolve } from 'node:path';
import { planToRun } from '../../src/plans/plan-to-run.ts';
import { messageOf } from '../../src/program/errors.ts';
import { hasErrors } from '../../src/program/problem.ts';
import type { PlanSpec } from '../../src/program/specs.ts';
import { readText } from '../../src/store/read-text.ts';
import { renderPath } from '../../src/templates/render.ts';
import { outcomeOf, type Work } from '../process-step.ts';

export const readPlanFile: Work<PlanSpec> = {
  label: () => 'read the plan',
  async run({ spec, values, cwd, store, manifest }) {
    const from = spec.text === undefined ? cwd : manifest.projectDir;
    const file = resolve(from, renderPath(spec.file, values));
    const end = async (outcome: string, text: string, outputs?: object) => ({
      ending: await outcomeOf(store, outcome, text, outputs),
    });
    let text: string;
    try {
      text = spec.text ?? readText(file);
    } catch (error) {
      return end('fail', `${file} ${messageOf(error)}.`);
    }
    const { problems, outputs } = planToRun(text, file, from);
    if (hasErrors(problems))
      return end(
        'fail',
        ['The plan cannot be used.', ...problems.map(({ line, message }) => `${file}:${line} ${message}`)].join('\n'),
      );
    return end('pass', `Open tasks: ${outputs.tasks.length}. Files: ${outputs.files.length}.`, outputs);
  },
};
