import { counted } from '../../program/wording.ts';
import { UsageError } from '../../program/errors.ts';
import { hasErrors } from '../../program/problem.ts';
import { inspectPlan, planTemplate, type PlanView } from '../../runs/plan.ts';
import { printProblems, shortPath } from '../format-problems.ts';
import { clipped } from '../format-table.ts';

import { inert, printJson, stderr, stdout } from '../terminal.ts';

const MAX_TITLE = 100;

export function plan(file: string | undefined, options: { json?: boolean; template?: boolean }) {
  if (options.template) {
    if (file) throw new UsageError(`--template takes no file. To start a plan: gatewalk plan --template > ${file}`);
    if (options.json) printJson({ template: planTemplate() });
    else stdout.line(planTemplate().trimEnd());
    return 0;
  }
  if (!file) throw new UsageError('Name the plan to read, or pass --template to print one to fill in.');
  const view = inspectPlan(file);
  if (options.json) printJson(view);
  else printPlan(file, view);
  return hasErrors(view.problems) ? 2 : 0;
}

function printPlan(file: string, { format, tasks, waves, problems }: PlanView) {
  const open = tasks.filter(({ done }) => !done);
  if (tasks.length > 0) printTasks(tasks);
  printSection(
    'Side by side',
    waves.filter((ids) => ids.length > 1).map((ids) => ids.join(', ')),
  );
  const width = Math.max(0, ...open.map(({ id }) => id.length));
  printSection(
    'Verification commands',
    open.filter(({ verify }) => verify).map(({ id, verify }) => `${id.padEnd(width)}  ${verify}`),
  );

  printProblems(stderr, problems);
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  if (errors > 0) return stderr.line(`${stderr.paint('red', '✗')} ${shortPath(file)}: ${counted(errors, 'error')}`);
  const summary = `${counted(tasks.length, 'task')}, ${open.length} open (${format} format)`;
  stdout.line(`${stdout.paint('green', '✓')} ${shortPath(file)}: ${summary}`);
}

/** A row for each task, and under an open task's title what decides when it runs. */
function printTasks(tasks: PlanView['tasks']) {
  const width = Math.max('TASK'.length, ...tasks.map(({ id }) => id.length));
  const row = (id: string, state: string, text: string) => `${id.padEnd(width)}  ${state.padEnd(5)}  ${text}`;
  stdout.line(stdout.paint('dim', row('TASK', 'STATE', 'TITLE')));
  for (const { id, done, title, depends_on, stack, files } of tasks) {
    stdout.line(inert(row(id, done ? 'done' : 'open', clipped(title, MAX_TITLE))));
    const details = [
      `files: ${files.join(', ') || 'none named, so it runs alone'}`,
      depends_on.length > 0 && `after: ${depends_on.join(', ')}`,
      stack !== 'general' && `stack: ${stack}`,
    ];
    for (const detail of done ? [] : details) if (detail) stdout.line(stdout.paint('dim', row('', '', `  ${detail}`)));
  }
  stdout.line();
}

function printSection(heading: string, lines: string[]) {
  if (lines.length === 0) return;
  stdout.line(stdout.paint('bold', heading));
  for (const line of lines) stdout.line(`  ${inert(line)}`);
  stdout.line();
}
