import { parse, relative } from 'node:path';
import { problemAt } from '../program/problem.ts';
import { openTasks, readPlan } from './read-plan.ts';

/** A plan as the outputs of a `read_plan` stage. */
export function planToRun(text: string, file: string, projectDir: string) {
  const plan = readPlan(text, relative(projectDir, file));
  const tasks = openTasks(plan).map(({ done: _done, line: _line, ...task }) => task);
  const { name, dir } = parse(file);
  const finished = {
    severity: 'error',
    message: 'Every task of this plan is done.',
    ...problemAt(file, text, 0, 0),
  } as const;
  return {
    problems: [
      ...plan.problems.map((problem) => ({ ...problem, file })),
      ...(plan.tasks.length > 0 && tasks.length === 0 ? [finished] : []),
    ],
    outputs: {
      tasks,
      files: [...new Set(tasks.flatMap(({ files }) => files))],
      title: plan.title || name,
      context: plan.context,
      // spec-kit calls every plan tasks.md, and names its folder for the feature.
      name: (plan.format === 'spec-kit' ? parse(dir).base : name).replace(/^\d{4}-\d\d-\d\d-/, ''),
    },
  };
}
