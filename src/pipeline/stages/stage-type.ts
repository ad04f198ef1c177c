import * as z from 'zod';
import type { Timeouts } from '../../program/specs.ts';
import type { Compilation, Declaration, StageScope, StageSource } from '../compilation.ts';
import { duration, fields, filled, flag, IDENTIFIER, list, map, name, oneOf, readFields, text } from '../fields.ts';
import { routesSchema } from '../routes.ts';
import { treeRulesShape } from '../tree-rules.ts';
import type { At } from '../yaml-file.ts';

export const variablesSchema = map(text.nullable(), {
  pattern: /^(?!__proto__)[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,200}$/u,
  rule: 'A variable\'s name may have only letters, digits, "_", "-" and ".".',
});

const commonShape = {
  name: name.optional(),
  type: text.optional(),
  when: list(filled).optional(),
  on: routesSchema.default({}),
  post: flag.default(false),
  queue: name.optional(),
  show: flag.default(false),
  variables: variablesSchema.default({}),
};

export type Common = z.output<z.ZodObject<typeof commonShape>>;
export interface StageType {
  (source: StageSource, compilation: Compilation): { common: Common; declaration: Declaration } | undefined;
  schema: z.ZodType;
}

/** A kind of stage: its own keys, and what it compiles to. */
export function stageType<Shape extends z.ZodRawShape>(
  shape: Shape,
  declare: (stage: z.output<z.ZodObject<Shape>>, source: StageSource, compilation: Compilation) => Declaration,
): StageType {
  const schema = fields({ ...commonShape, ...shape });
  const read = (source: StageSource, compilation: Compilation) => {
    const stage = readFields(schema, source.value, source.at) as (Common & z.output<z.ZodObject<Shape>>) | undefined;
    return stage && { common: stage, declaration: declare(stage, source, compilation) };
  };
  return Object.assign(read, { schema });
}

/** Stands in for a stage whose errors hide what it is. */
export const UNFINISHED: Declaration = { outputs: [], access: 'writes', build: () => undefined };

/** The keys of a stage that runs a process. */
export const processShape = {
  ...treeRulesShape,
  outputs: z
    .preprocess(
      (value) => (Array.isArray(value) ? Object.fromEntries(value.map((key) => [key, null])) : value),
      map(
        text.nullable().transform((meaning) => meaning ?? ''),
        IDENTIFIER,
      ),
    )
    .default({}),
  timeout: duration.optional(),
  idle_timeout: duration.optional(),
};

export const outputsFileOf = ({ stageDir }: StageScope) => [...stageDir, '/.outputs.json'];

export const onFailSchema = oneOf(['stop', 'skip', 'human_gate']).default('stop');

/** CCCP takes these on any stage, and has no use for them on one that dispatches no agent. */
export const ignoredShape = { task: text.optional(), task_file: text.optional(), mcp_profile: text.optional() };

export function warnOfIgnored(stage: Partial<Record<keyof typeof ignoredShape, string>>, at: At) {
  for (const key of Object.keys(ignoredShape) as (keyof typeof ignoredShape)[]) {
    if (stage[key] !== undefined)
      at.in(key).key.warn(`"${key}" does nothing here: the stage dispatches no agent of its own.`);
  }
}

export const timeoutsOf = (stage: { timeout?: number; idle_timeout?: number }, defaults: Timeouts): Timeouts => ({
  totalMs: stage.timeout ?? defaults.totalMs,
  idleMs: stage.idle_timeout ?? defaults.idleMs,
});

export function checkOutputNames(outputs: Record<string, string>, taken: string[], at: At) {
  for (const key of Object.keys(outputs)) {
    if (['outcome', 'status', ...taken].includes(key))
      at.in(key).key.error(`The stage already has "${key}". Choose another name.`);
  }
}
