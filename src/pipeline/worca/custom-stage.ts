import { findBlock } from '../../agents/agent-file.ts';
import { outcomesOf } from '../../agents/schema-shape.ts';
import { isRecord, own } from '../../program/own.ts';
import { advances } from '../../program/program.ts';
import { findSchema } from '../agent-result.ts';
import type { Written } from '../compilation.ts';
import { readYaml, redirect } from '../yaml-file.ts';
import { READ_ONLY_AGENTS } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';
import { outputName } from './placeholders.ts';

/** Without these variables, the project's code would be sent somewhere else than its owner chose. */
const DESTINATION = /BASE_URL|PROXY|^CLAUDE_CODE_USE_/i;

/** A custom stage, as the agent stage that does the same. */
export function customStage(entry: Entry, context: FlowContext): Written {
  const { name, agent, at } = entry;
  const schema = entry.schema ?? `${name}.json`;
  const outputs = declaredOutputs(entry);
  const { places: configuredAt, ...configured } = agentSettings(entry, context);
  const value = {
    name,
    agent,
    schema,
    task: taskOf(entry, context),
    outputs: outputs.value,
    on: routesOf(entry, schema, context),
    read_only: READ_ONLY_AGENTS.includes(agent) ? 'true' : undefined,
    ...configured,
  };
  const places = {
    agent: entry.agentAt,
    schema: at.in(entry.schema ? 'schema' : 'name'),
    task: at.in(entry.prompt_block ? 'prompt_block' : 'name'),
    outputs: outputs.at,
    ...configuredAt,
  };
  return { value, at: redirect(at, places) };
}

export function declaredOutputs({ outputs = {}, at }: Entry) {
  const entries = Object.entries(outputs);
  return {
    value: Object.fromEntries(entries.map(([key, pointer]) => [outputName(key), pointer])),
    at: redirect(
      at.in('outputs'),
      Object.fromEntries(entries.map(([key]) => [outputName(key), at.in('outputs', key)])),
    ),
  };
}

/** What `agents.NAME` says, as keys of a stage. */
export function agentSettings({ agent }: Entry, context: FlowContext) {
  const configured = own(context.settings.agents, agent) ?? {};
  const places = Object.fromEntries(Object.keys(configured).map((key) => [key, context.at.in('agents', agent, key)]));
  return { ...configured, model: configured.model && modelOf(configured.model, context), places };
}

function taskOf({ name, prompt_block: named, at }: Entry, { agentFolders }: FlowContext) {
  if (findBlock(named ?? name, agentFolders).length > 0) return `{{block:${named ?? name}}}`;
  if (named)
    at.in('prompt_block').warn(
      `There is no ${named}.block.md in the agent folders, so the agent is given the run's task.`,
    );
  return '{task}';
}

function modelOf(alias: string, { settings, at }: FlowContext) {
  const profile = own(settings.models, alias);
  for (const [name, value] of Object.entries(profile?.env ?? {})) {
    if (process.env[name] === value) continue;
    const report = DESTINATION.test(name) ? 'error' : 'warn';
    at.in('models', alias, 'env', name).key[report](
      `A model's "env" has no effect in Gatewalk, where agents get your shell's. Give ${name} this value there.`,
    );
  }
  return profile?.id ?? alias;
}

/** An outcome that the flow leaves out goes on, and so is recorded as waived. Only `reject` fails the run. */
function routesOf({ on, at }: Entry, schemaName: string, { schemaFolders, sources }: FlowContext) {
  const file = findSchema(schemaName, schemaFolders);
  const schema = file && readYaml(file, sources, at)?.at.typed();
  if (!isRecord(schema)) return on;
  const outcomes = outcomesOf(schema);
  if (!outcomes && Object.keys(on).length > 0) {
    at.in('on').key.error(`A stage with "on" needs outcomes. List them in ${schemaName}, as properties.outcome.enum.`);
    return {};
  }
  const waived = (outcomes ?? []).filter((outcome) => !advances(outcome) && outcome.toLowerCase() !== 'reject');
  return { ...Object.fromEntries(waived.map((outcome) => [outcome, 'next'])), ...on };
}
