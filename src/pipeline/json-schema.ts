import * as z from 'zod';
import { isRecord } from '../program/own.ts';
import type { JsonSchema } from '../program/specs.ts';
import { configSchema } from './config.ts';
import { describeKey } from './descriptions.ts';
import { writtenAs } from './fields.ts';
import { pipelineSchema } from './pipeline-file.ts';
import { stageTypes } from './stages/index.ts';

const DRAFT = 'http://json-schema.org/draft-07/schema#';
/** A number or boolean where text is expected is that text. */
const SCALAR = { type: ['string', 'number', 'boolean'] };
const STAGE = { $ref: '#/definitions/stage' };

export const configJsonSchema = (): JsonSchema => ({
  $schema: DRAFT,
  title: 'Gatewalk configuration',
  ...convert(configSchema, ['config']),
});

export function pipelineJsonSchema(): JsonSchema {
  const names = Object.keys(stageTypes);
  const types = Object.entries(stageTypes).map(([name, { schema }]) => [name, convert(schema, [name])]);
  const as = (name: string) => ({ $ref: `#/definitions/${name}` });
  // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
  const when = (test: object, then: object, otherwise?: object) => ({ if: test, then, else: otherwise });
  const stage = {
    type: 'object',
    properties: { type: { enum: names, description: describeKey(['type']) } },
    ...when(
      { required: ['type'] },
      { allOf: names.map((name) => when({ properties: { type: { const: name } } }, as(name))) },
      when({ required: ['parallel'] }, as('parallel'), as('agent')),
    ),
  };
  return {
    $schema: DRAFT,
    title: 'Gatewalk pipeline',
    ...convert(pipelineSchema, ['pipeline']),
    required: ['stages'],
    definitions: { stage, ...Object.fromEntries(types) },
  };
}

/**
 * Describes what a user may write. zod's own conversion describes what the schema is given, in which
 * every scalar is text and no short form shows. `path` holds the fixed keys that lead here.
 */
function convert(schema: z.core.$ZodType, path: string[]): JsonSchema {
  const written = writtenAs.get(schema);
  if (written) return written.json;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return convert(schema.unwrap(), path);
  if (schema instanceof z.ZodNullable) return { anyOf: [convert(schema.unwrap(), path), { type: 'null' }] };
  if (schema instanceof z.ZodUnion) return { anyOf: schema.options.map((option) => convert(option, path)) };
  if (schema instanceof z.ZodPipe)
    return schema.in instanceof z.ZodTransform
      ? withShortForms(schema.in, convert(schema.out, path))
      : convert(schema.in, path);
  if (schema instanceof z.ZodObject) return convertKeys(schema.shape, path);
  if (schema instanceof z.ZodRecord) return { type: 'object', additionalProperties: convert(schema.valueType, path) };
  if (schema instanceof z.ZodArray) {
    // Stages are read one by one, each by the schema of its type.
    const holdsStages = path.at(-1) === 'stages' && schema.element instanceof z.ZodUnknown;
    return { type: 'array', items: holdsStages ? STAGE : convert(schema.element, path) };
  }
  return schema instanceof z.ZodString ? SCALAR : {};
}

function convertKeys(shape: z.ZodRawShape, path: string[]): JsonSchema {
  const keys = Object.entries(shape);
  const properties = keys.map(([key, value]) => [
    key,
    {
      description: z.globalRegistry.get(value)?.description ?? describeKey([...path, key]),
      ...convert(value, [...path, key]),
    },
  ]);
  const required = keys.filter(([, value]) => !z.safeParse(value, undefined).success).map(([key]) => key);
  return {
    type: 'object',
    properties: { description: { description: describeKey(['description']) }, ...Object.fromEntries(properties) },
    ...(required.length > 0 && { required }),
    patternProperties: { '^x-': {} },
    additionalProperties: false,
  };
}

const kindOf = (value: unknown) => (Array.isArray(value) ? 'array' : isRecord(value) ? 'object' : 'other');

/** The short forms are found by trying the function that expands them, so that a new one needs no second description. */
function withShortForms(expand: z.core.$ZodType, full: JsonSchema): JsonSchema {
  const accepts = (sample: unknown) => {
    const { data } = z.safeParse(expand, sample);
    return kindOf(sample) !== full.type && kindOf(data) === full.type && data;
  };
  const inList = accepts([]) && Object.keys(accepts([]) || {}).includes('stages') ? STAGE : SCALAR;
  // A list that takes a map for its entries takes one as an entry too.
  const isOfMaps = accepts({ key: 'value' });
  const forms = [
    isOfMaps ? { ...full, items: { anyOf: [full.items, { type: 'object' }] } } : full,
    accepts('text') && SCALAR,
    accepts([]) && { type: 'array', items: inList },
    isOfMaps && { type: 'object' },
    full.type === 'object' && accepts(null) && { type: 'null' },
  ].filter(Boolean);
  return forms.length > 1 ? { anyOf: forms } : full;
}
