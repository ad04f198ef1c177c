import * as z from 'zod';
import type { ScriptedReply } from '../program/specs.ts';
import { suggest } from '../templates/suggest.ts';
import { duration, fields, map, readFields, shortFor, text } from './fields.ts';
import type { Sources } from './sources.ts';
import { readYaml, type At } from './yaml-file.ts';

const replySchema = shortFor(
  'say',
  fields({
    say: text.default('Done.'),
    write: map(text).optional(),
    output: text.optional(),
    outputs: map(z.unknown()).optional(),
    result: z.unknown().optional(),
    delay: duration.optional(),
  }),
);

const scenarioSchema = fields({ stages: map(z.unknown()).default({}) });

/** Reads the replies that the scripted runtime plays for each agent stage. */
export function readScenario(file: string, agents: string[], sources: Sources): Record<string, ScriptedReply[]> {
  const yaml = readYaml(file, sources);
  const scenario = yaml && readFields(scenarioSchema, yaml.value ?? {}, yaml.at);
  if (!scenario) return {};
  const stagesAt = yaml.at.in('stages');
  for (const stage of agents.filter((name) => [scenario.stages[name] ?? []].flat().length === 0)) {
    stagesAt.key.error(`The scenario has no reply for the agent stage "${stage}".`);
  }
  const stages = Object.entries(scenario.stages).map(([stage, written]) => {
    if (!agents.includes(stage))
      stagesAt.in(stage).key.error(`"${stage}" is not an agent stage.${suggest(stage, agents)}`);
    const replies = entriesOf(written, stagesAt.in(stage)).flatMap(({ value, at }) => readReply(value, at) ?? []);
    return [stage, replies] as const;
  });
  return Object.fromEntries(stages);
}

/** A list, or its only entry. */
export const entriesOf = (written: unknown, at: At) =>
  [written ?? []].flat().map((value: unknown, index) => ({ value, at: Array.isArray(written) ? at.in(index) : at }));

export function readReply(value: unknown, at: At): ScriptedReply | undefined {
  const reply = readFields(replySchema, value, at);
  if (!reply) return undefined;
  const { say, write, output, delay: delayMs } = reply;
  const outputs = reply.outputs && (at.in('outputs').typed() as Record<string, unknown>);
  const result = reply.result === undefined ? undefined : at.in('result').typed();
  return { say, write, output, outputs, result, delayMs };
}
