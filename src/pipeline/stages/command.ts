import { ESCALATION_CHOICES } from '../../program/program.ts';
import { CHECK_TIMEOUTS, type CommandSpec } from '../../program/specs.ts';
import { envValueProblem } from '../../templates/env-value.ts';
import type { Compilation, StageScope, StageSource } from '../compilation.ts';
import { filled, flag, IDENTIFIER, map, text, wrote } from '../fields.ts';
import { scriptOfCheck } from '../project-checks.ts';
import { checkScript } from '../script.ts';
import type { Place } from '../sources.ts';
import { gateNode } from '../steps.ts';
import { treeRules } from '../tree-rules.ts';
import type { At } from '../yaml-file.ts';
import { checkOutputNames, outputsFileOf, processShape, stageType, timeoutsOf } from './stage-type.ts';

const RETRIES = 2;
const BUILT_IN_OUTPUTS = ['stdout', 'exit_code'];

export const command = stageType(
  {
    ...processShape,
    run: filled.optional(),
    run_from: filled.optional().describe('A command that the item holds, such as item.verify from a committed plan.'),
    check: filled.optional(),
    env: map(text, IDENTIFIER).default({}).describe('Environment variables, whose values are templates.'),
    env_files: map(text, IDENTIFIER)
      .default({})
      .describe('Like "env", but each variable holds the path of a file with the value.'),
    retry: flag
      .default(true)
      .describe('Whether a command that was cut off runs again by itself. With false, a person is asked.'),
  },
  (stage, source, compilation) => {
    const { at } = source;
    const { script, lack } = scriptOf(stage, source, compilation);
    checkOutputNames(stage.outputs, BUILT_IN_OUTPUTS, at.in('outputs'));
    const rules = treeRules(stage, stage.read_only ?? false, source, compilation);
    return {
      ...rules.declared,
      outcomes: ['pass', 'fail', ...rules.outcomes],
      outputs: [...Object.keys(stage.outputs), ...BUILT_IN_OUTPUTS, ...rules.outputs],
      lack,
      mentions: [script, ...Object.values(stage.env)],
      build(scope) {
        const env = compileValues(stage.env, at.in('env'), scope);
        const envFiles = compileValues(stage.env_files, at.in('env_files'), scope);
        for (const [name, template] of Object.entries(env)) {
          const problem = envValueProblem(name, scope.known(template) ?? '');
          if (problem) at.in('env', name).error(problem);
        }
        warnOfPlaceholders(stage.run ?? '', at.in('run'), scope);
        const limits = rules.build(scope);
        const scriptFrom =
          stage.run_from === undefined ? undefined : itemCommand(stage.run_from, source, scope, compilation);
        if (script === undefined && !scriptFrom) return undefined;
        const timeouts = timeoutsOf(stage, CHECK_TIMEOUTS);
        const spec: CommandSpec = {
          kind: 'command',
          check: stage.check,
          script: script ?? '',
          scriptFrom,
          env,
          envFiles,
          outputs: stage.outputs,
          outputsFile: outputsFileOf(scope),
          timeouts,
          ...limits,
        };
        const cutOff = stage.retry ? undefined : cutOffGate(source.name, compilation);
        return {
          kind: 'command',
          spec: compilation.keep(spec),
          reads: [...scope.reads(), ...rules.reads],
          retries: RETRIES,
          cutOff,
        };
      },
    };
  },
);

function scriptOf(
  { run, check }: { run?: string; check?: string },
  { at, value }: StageSource,
  compilation: Compilation,
): { script?: string; lack?: string } {
  if (['run', 'check', 'run_from'].filter((key) => wrote(value, key)).length !== 1) {
    at.in('type').error('A command needs one of "run", "check" and "run_from".');
  }
  if (run !== undefined) checkScript(run, at.in('run'));
  return check === undefined ? { script: run } : scriptOfCheck(check, at.in('check'), compilation);
}

/** A value is run as a command only if the user wrote it: in the pipeline's own list, or in a committed plan. */
function itemCommand(written: string, { at, around }: StageSource, scope: StageScope, { found }: Compilation) {
  const bare = (text = '') => text.replace(/[{}\s]/g, '').replace(/^stages\./, '');
  const field = around.seesItem ? /^item\.(\w+)$/.exec(bare(written))?.[1] : undefined;
  const plan = scope.earlier().find(({ name }) => bare(around.itemSource) === `${name}.tasks`);
  if (field === 'verify' && plan?.commands) {
    if (plan.commands.length > 0)
      found.notices.add(['The run will run these commands from the plan:', ...plan.commands].join('\n  '));
  } else if (field === undefined || !around.itemFields?.includes(field)) {
    at.in('run_from').error(
      'Only what you wrote is run: "item.verify" for the tasks of a "committed" read_plan, or a field of items that are listed in this file.',
    );
    return undefined;
  }
  return [{ path: ['item', field] }];
}

function compileValues(values: Record<string, string>, at: At, scope: StageScope) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, scope.prose(value, at.in(name))]));
}

function warnOfPlaceholders(script: string, at: Place, scope: StageScope) {
  for (const [source, name = ''] of script.matchAll(/(?<![$\w{])\{\{?([\w.-]+)\}\}?/g)) {
    const isOutput = scope.earlier().some(({ outputs }) => outputs.some((key) => name.endsWith(`.${key}`)));
    if (isOutput || name === 'task' || scope.isVariable(name)) {
      at.warn(`${source} stays as it is, because "run" is never templated. Pass the value through "env".`, source);
    }
  }
}

function cutOffGate(stage: string, compilation: Compilation) {
  const prompt = [`"${stage}" was cut off part-way, and does not run again by itself. See what it did, then choose.`];
  return gateNode(
    compilation,
    { prompt, artifacts: [] },
    { choices: ESCALATION_CHOICES, headless: 'abort', reads: [] },
  );
}
