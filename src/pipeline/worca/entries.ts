import * as z from 'zod';
import { isRecord, own } from '../../program/own.ts';
import { suggest } from '../../templates/suggest.ts';
import { fields, filled, flag, IDENTIFIER, map, readFields, text, wrote } from '../fields.ts';
import type { At } from '../yaml-file.ts';
import { BUILT_IN_AGENTS, BUILT_INS } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';
import { defaultTransitions } from './library-flow.ts';

const CUSTOM_NAME = /^[a-z][a-z0-9_]*$/;

const NOTHING_TO_RUN = 'Every stage is disabled, so there is nothing to run.';

const flowSchema = fields({
  version: text.refine((version) => Number(version) === 1, 'The only version of a flow is 1.').optional(),
  stages: z.array(z.unknown()).optional(),
});

const entrySchema = fields({
  name: filled.optional(),
  agent: filled.optional(),
  schema: filled.optional(),
  prompt_block: text.regex(/^\w[\w.-]{0,200}$/, 'Write the name of a NAME.block.md, without its folder.').optional(),
  enabled: flag.optional(),
  post: flag.optional(),
  on: map(fields({ goto: filled, loop: filled.optional() })).default({}),
  outputs: map(text.regex(/^(?:\/[^/]+)+$/, 'Write a JSON pointer, such as "/summary".'), IDENTIFIER).optional(),
});

/** Reads `flow`, and holds it to those of worca's launch rules that a pipeline does not have. */
export function readEntries(context: FlowContext): Entry[] {
  const { settings } = context;
  const at = context.at.in('flow');
  if (settings.flow === undefined) return defaultEntries(context);
  const flow = readFields(flowSchema, settings.flow, at);
  if (!flow) return [];
  if (!wrote(settings.flow, 'version')) at.key.error('A flow needs "version": 1.');
  if (!wrote(settings.flow, 'stages') || flow.stages?.length === 0)
    at.in('stages').key.error('A flow needs "stages", with at least one stage in it.');

  const entries = new Map<string, Entry>();
  for (const [index, value] of (flow.stages ?? []).entries()) {
    const entry = readEntry(value, at.in('stages', index), context);
    if (entry && entries.has(entry.name)) entry.at.in('name').error(`There is already a stage called "${entry.name}".`);
    else if (entry) entries.set(entry.name, entry);
  }
  const all = [...entries.values()];
  if (all.length > 0 && !all.some(({ enabled }) => enabled)) at.in('stages').key.error(NOTHING_TO_RUN);
  return all.map((entry) => ({ ...entry, on: soundTransitions(entry, entries) }));
}

/** The default flow has no transition to a stage that the settings turn off. */
function defaultEntries(context: FlowContext): Entry[] {
  const entries = Object.keys(BUILT_INS).flatMap(
    (name) => readEntry({ name }, context.at.in('stages', name), context) ?? [],
  );
  const isOn = (name: string) => entries.some((entry) => entry.name === name && entry.enabled);
  if (!entries.some(({ enabled }) => enabled)) context.at.in('stages').key.error(NOTHING_TO_RUN);
  return entries.map((entry) => {
    const transitions = Object.entries(defaultTransitions(entry.name, context.library));
    return { ...entry, on: Object.fromEntries(transitions.filter(([, { goto }]) => isOn(goto))) };
  });
}

function readEntry(value: unknown, at: At, { settings, at: settingsAt }: FlowContext): Entry | undefined {
  if (!isRecord(value)) at.error('A stage is an object, as in: { "name": "audit" }.');
  else if (!wrote(value, 'name')) at.error('This stage needs a "name".');
  const written = isRecord(value) ? readFields(entrySchema, value, at) : undefined;
  if (written?.name === undefined) return undefined;
  const { name } = written;
  const builtIn = own(BUILT_INS, name);
  const configured = own(settings.stages, name);
  const agent = written.agent ?? configured?.agent ?? builtIn?.agent?.[0] ?? name;
  const agentAt =
    !written.agent && configured?.agent
      ? settingsAt.in('stages', name, 'agent')
      : at.in(written.agent ? 'agent' : 'name');
  for (const [given, where] of [
    [name, at.in('name')],
    [agent, agentAt],
  ] as const) {
    if (!CUSTOM_NAME.test(given))
      where.error(`"${given}" must start with a lower-case letter, and have only those, digits and "_".`);
  }
  if (!builtIn && written.post) at.in('post').key.error('A custom stage cannot be a post stage. Make it the last one.');
  const enabled = written.enabled ?? configured?.enabled ?? !builtIn?.isOptIn;
  const post = builtIn !== undefined && (written.post ?? builtIn.isPost ?? false);
  return {
    ...written,
    name,
    agent,
    enabled,
    post,
    hasOwnAgent: ![name, ...BUILT_IN_AGENTS].includes(agent),
    at,
    agentAt,
  };
}

/** The compiler never sees a disabled stage, and would take `next`, `end` and `fail` for keywords. */
function soundTransitions({ on, at }: Entry, entries: Map<string, Entry>): Entry['on'] {
  const sound = Object.entries(on).filter(([trigger, { goto, loop }]) => {
    const [target, gotoAt] = [entries.get(goto), at.in('on', trigger, 'goto')];
    if (!target) gotoAt.error(`"${goto}" is not a stage.${suggest(goto, entries.keys())}`);
    else if (target.post) gotoAt.error(`"${goto}" is a post stage, which no transition can reach.`);
    else if (!target.enabled) gotoAt.error(`"${goto}" is disabled. Enable it, or remove this transition.`);
    const counted = /^(.+)_iteration$/.exec(loop ?? '')?.[1];
    if (counted !== undefined && entries.has(counted))
      at.in('on', trigger, 'loop').error(`worca keeps "${loop}" for the rounds of "${counted}". Choose another name.`);
    return target?.enabled && !target.post;
  });
  return Object.fromEntries(sound);
}
