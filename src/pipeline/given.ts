import { own } from '../program/own.ts';
import { nearest } from '../templates/suggest.ts';
import type { Namespace } from './names.ts';

/** Holds what the user gave against what the pipeline asks for. */
export function checkGiven(
  {
    variables,
    given,
    bound,
    used,
    compilation,
  }: Pick<Namespace, 'variables' | 'given' | 'bound' | 'used' | 'compilation'>,
  unbound: boolean | undefined,
) {
  const declared = Object.keys(variables.values);
  const required = new Set([...declared.filter((name) => variables.values[name] === null), ...used.keys()]);
  const isIncluded = compilation.prefix !== '';
  for (const name of required) {
    // Only the task reaches an included pipeline from the command line.
    if (own(given, name) !== undefined || own(bound, name) || (unbound && (!isIncluded || name === 'task'))) continue;
    const at = declared.includes(name) ? variables.at.in(name).key : used.get(name);
    const how =
      name === 'task'
        ? 'Give it after the pipeline, as in: gatewalk run NAME "the task"'
        : isIncluded
          ? 'Give it under "variables", in the stage that includes this file.'
          : `Give it with ${name === 'plan' ? '--plan FILE' : `--var ${name}=VALUE`}`;
    at?.error(`"${name}" needs a value. ${how}`, `{${name}}`);
  }
  if (isIncluded) return;
  for (const name of Object.keys(given).filter((each) => !used.has(each) && !declared.includes(each))) {
    const meant = nearest(name, declared);
    if (meant) variables.at.in(meant).key.error(`--var ${name} is not a variable. Did you mean "${meant}"?`);
    else if (name === 'plan')
      variables.at.key.error('A plan was given, but no stage reads {plan}. "sdd" and "flow" take one.');
    else if (name === 'task' && 'plan' in given) continue;
    else if (!compilation.found.stages.some(({ type }) => type === 'pipeline'))
      variables.at.key.warn(
        name === 'task' ? 'A task was given, but no stage reads {task}.' : `Nothing reads --var ${name}.`,
      );
  }
}
