import { relative, resolve } from 'node:path';
import * as z from 'zod';
import { cliNamed } from '../../agents/runtimes/index.ts';
import { fieldsOf, outcomesOf } from '../../agents/schema-shape.ts';
import { own } from '../../program/own.ts';
import { CHECKS_FAILED } from '../../program/program.ts';
import type { AgentSpec, Persona, RuntimeName } from '../../program/specs.ts';
import { pathsIn } from '../../templates/parse.ts';
import { agentChoiceSchema, castOf, type Actor } from '../agent-choice.ts';
import { dispatchShape, taskShape } from '../agent-keys.ts';
import { checkVerdicts, loadSchema, pointersFor, unreadVerdict } from '../agent-result.ts';
import type { Compilation, StageScope, StageSource, Written } from '../compilation.ts';
import { count, entryOf, filled, flag, list, map, NAME, wrote } from '../fields.ts';
import { checkTaskFile } from '../inputs.ts';
import { serversOf } from '../mcp-profiles.ts';
import { checkRuntimes, runtimeOf } from '../runtime-choice.ts';
import { treeRules } from '../tree-rules.ts';
import { redirect, type At } from '../yaml-file.ts';
import { checkOutputNames, outputsFileOf, processShape, stageType, timeoutsOf } from './stage-type.ts';

const DEFAULT_TIMEOUTS = { totalMs: 2 * 60 * 60_000, idleMs: 15 * 60_000 };

const shape = {
  ...processShape,
  agent: agentChoiceSchema.optional(),
  ...dispatchShape,
  ...taskShape,
  output: filled.optional(),
  verdicts: map(filled, NAME).optional().describe('Outcomes, each with the line of the final message that gives it.'),
  schema: z
    .unknown()
    .optional()
    .describe('A JSON Schema for a structured result, in place or as a file. Its "outcome" field decides the stage.'),
  human_review: flag.default(false),
  skills: list(filled).optional().describe('The skills that the agent may use.'),
  subagents: list(filled).optional().describe('The subagents that the agent may start.'),
  max_turns: count(1, 100_000).optional().describe('The most model replies in one dispatch.'),
  retries: count(0, 100).default(8).describe('Passing errors in a row before the run pauses. Default 8.'),
};

type AgentStage = z.output<z.ZodObject<typeof shape>>;

export const agent = stageType(shape, (stage, source, compilation) => {
  const { at, value, generated, around } = source;
  const { verdicts } = stage;
  if (!wrote(value, 'agent')) {
    const hint = ['run', 'check'].some((key) => wrote(value, key)) ? ', or "type: command" to run a command' : '';
    at.in('name').error(`This stage needs an "agent"${hint}.`);
  }
  if (stage.task && stage.task_file) at.in('task_file').key.error('Give "task" or "task_file", not both.');
  if (verdicts && stage.schema) at.in('schema').key.error('Give "verdicts" or "schema", not both.');
  if (verdicts) checkVerdicts(verdicts, at.in('verdicts'));
  checkOutputNames(stage.outputs, [], at.in('outputs'));

  const { usual, cases } = castOf(stage, at, compilation);
  const schema = stage.schema === undefined ? undefined : loadSchema(stage.schema, at.in('schema'), compilation);
  const pointers = schema ? pointersFor(stage.outputs, schema, at.in('outputs')) : {};
  const unread = schema && unreadVerdict(schema, Object.values(pointers));
  if (unread)
    at.in('schema').error(
      `The stage would pass whatever "${unread}" says. To have it decide, call it "outcome". If it is only data, name it under "outputs".`,
      unread,
    );
  const { readOnly } = usual;
  const rules = treeRules(stage, readOnly, source, compilation);
  const outcomes = verdicts ? Object.keys(verdicts) : ((schema && outcomesOf(schema)) ?? ['pass']);
  const guarded = !readOnly && compilation.config.guards.before_finish.length > 0 ? [CHECKS_FAILED] : [];
  const isHidden = (wrote(value, 'schema') && !schema) || (wrote(value, 'verdicts') && !verdicts);
  return {
    ...rules.declared,
    outcomes: isHidden ? undefined : [...outcomes, ...rules.outcomes, ...guarded],
    outputs: [...Object.keys(stage.outputs), ...Object.keys(schema ? fieldsOf(schema) : {}), ...rules.outputs],
    savesInTree: readOnly && stage.output !== undefined && !/^\/|^\{(?!project_dir)/.test(stage.output),
    mentions: [stage.output, stage.task],
    output: stage.output,
    companions: stage.human_review ? [reviewOf(source, stage)] : undefined,
    build(scope) {
      const task = taskOf(stage, source, scope, compilation);
      const inputs = stage.inputs.map((path, index) =>
        scope.input(path, at.in('inputs', index), generated !== undefined),
      );
      const output = stage.output === undefined ? undefined : scope.path(stage.output, at.in('output'));
      const { runtime, model } = runtimeOf(stage, usual.file, compilation);
      if (output && !readOnly) checkWritable(scope.known(output), runtime, at.in('output'), compilation);
      if (stage.runtime && stage.model && !generated && !model && !own(compilation.config.models, stage.model))
        at.in('model').error(`"${stage.model}" is not a model of ${runtime}. Name one that is, or leave this out.`);
      if (
        output &&
        around.seesItem &&
        around.isConcurrent &&
        readOnly &&
        !pathsIn(output).some(([root, key]) => root === 'item' || key === 'item_dir')
      ) {
        at.in('output').error(
          'Items that run at once would overwrite this file. Name it for the item, or put it in {stage_dir}.',
        );
      }
      const sections = (generated?.sections ?? []).map(({ heading, text, path, at: where = at }) => ({
        heading,
        text,
        path: path === undefined ? undefined : scope.path(path, where),
      }));
      const limits = rules.build(scope);
      const by = stage.agent?.by && scope.reference(stage.agent.by, at.in('agent', 'by'));
      const others = cases.map(([value, actor]) => [value, personaOf(actor, stage, scope, compilation)]);
      if (!usual.file) return undefined;
      const spec: AgentSpec = {
        kind: 'agent',
        ...personaOf(usual, stage, scope, compilation),
        choice: by ? { by, cases: Object.fromEntries(others) } : undefined,
        task,
        preface: generated?.preface,
        sections,
        maxRounds: generated?.maxRounds,
        revises: generated?.revises,
        verdictInOutput: generated?.verdictInOutput,
        mcpServers: mcpOf(stage, at, compilation),
        outputsFile: outputsFileOf(scope),
        inputs,
        output,
        outputs: schema ? {} : stage.outputs,
        verdicts,
        schema,
        pointers,
        ...limits,
        maxTurns: stage.max_turns,
        timeouts: timeoutsOf(stage, DEFAULT_TIMEOUTS),
      };
      if (!scope.isOff) checkRuntimes(spec, at, (key) => wrote(value, key), compilation);
      return {
        kind: 'agent',
        spec: compilation.keep(spec),
        reads: [...scope.reads(), ...rules.reads],
        retries: stage.retries,
      };
    },
  };
});

function personaOf(actor: Actor, stage: AgentStage, scope: StageScope, compilation: Compilation): Persona {
  const { name, file, tools, skills, subagents } = actor;
  const parts = file?.role ?? [];
  return {
    agent: name,
    role: parts.flatMap((part, index) => [...(index > 0 ? ['\n\n---\n\n'] : []), ...scope.role(part.text, part.at)]),
    roleSources: parts.flatMap(({ sources }) => sources),
    tools,
    skills,
    subagents,
    ...runtimeOf(stage, file, compilation),
    effort: stage.effort ?? compilation.defaults.effort ?? file?.effort,
  };
}

function taskOf(
  stage: AgentStage,
  { name, at }: StageSource,
  scope: StageScope,
  compilation: Compilation,
): AgentSpec['task'] {
  if (stage.task !== undefined) return { text: scope.prose(stage.task, at.in('task')) };
  if (stage.task_file !== undefined)
    return { file: checkTaskFile(stage.task_file, at.in('task_file'), scope, compilation) };
  return {
    text: scope.isVariable('task')
      ? scope.prose('{task}', at.in('name'))
      : [`Carry out the stage "${name.replace(/:.*/, '')}".`],
  };
}

/** A rejection with feedback runs the agent again. One without ends the run. */
function reviewOf({ name, value, at }: StageSource, { output }: AgentStage): Written {
  const gate = {
    type: 'human_gate',
    when: entryOf(value, 'when'),
    prompt: `Is the work of "${name}" good?`,
    artifacts: output,
    on: { reject: { goto: name, needs_feedback: 'true' } },
  };
  return {
    value: gate,
    at: redirect(at.in('human_review'), { when: at.in('when'), artifacts: at.in('output') }),
    generated: { name: `${name}:review` },
  };
}

function mcpOf({ mcp_profile: named }: AgentStage, at: At, { config }: Compilation) {
  const profile = named ?? config.default_mcp_profile;
  const servers = profile
    ? serversOf(
        config.mcp_profiles,
        profile,
        (named ? at.in('mcp_profile') : config.at?.in('default_mcp_profile')) ?? at,
      )
    : {};
  return Object.keys(servers).length > 0 ? servers : undefined;
}

function checkWritable(path: string | undefined, runtime: RuntimeName, at: At, { projectDir, config }: Compilation) {
  const inProject = path === undefined ? '' : relative(projectDir, resolve(projectDir, path));
  const folder = cliNamed(runtime).protectedFolders.find((each) => inProject.startsWith(`${each}/`));
  if (folder && config.permission_mode !== 'bypassPermissions') {
    at.error(
      `${runtime} lets no agent write under ${folder}. Choose another folder, or set "read_only: true" to have the final message saved there.`,
    );
  }
}
