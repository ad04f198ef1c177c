import { isRecord, own } from '../program/own.ts';
import type { JsonSchema } from '../program/specs.ts';
import { valueAt } from '../templates/render.ts';

const COMBINATORS = ['oneOf', 'anyOf', 'allOf'];
const NAMED_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];
const DATA = ['enum', 'const', 'default', 'examples'];
const MAX_REFERENCE_DEPTH = 8;

/** The steps of a JSON pointer. */
export const pointerPath = (pointer: string) =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

/** The schema with the alternatives and local references that describe the same value. */
export function facets(schema: unknown, root: JsonSchema, depth = 0): JsonSchema[] {
  if (!isRecord(schema) || depth > MAX_REFERENCE_DEPTH) return [];
  const { $ref } = schema;
  const referred = typeof $ref === 'string' && $ref.startsWith('#/') ? [valueAt(root, pointerPath($ref))] : [];
  const others = [...referred, ...COMBINATORS.flatMap((key) => schema[key] ?? [])];
  return [schema, ...others.flatMap((other) => facets(other, root, depth + 1))];
}

/** The result's top-level fields, each with every schema that describes it. */
export function fieldsOf(schema: JsonSchema): Record<string, unknown[]> {
  const fields = new Map<string, unknown[]>();
  for (const { properties } of facets(schema, schema)) {
    for (const [name, field] of Object.entries(isRecord(properties) ? properties : {})) {
      fields.set(name, [...(fields.get(name) ?? []), field]);
    }
  }
  return Object.fromEntries(fields);
}

/** The values that the result's `outcome` may take; `undefined` if it has no such field. */
export function outcomesOf(schema: JsonSchema): string[] | undefined {
  const described = own(fieldsOf(schema), 'outcome')?.flatMap((field) => facets(field, schema));
  const values = described?.flatMap((facet) => facet.enum ?? facet.const ?? []);
  return values && [...new Set(values.filter((value) => typeof value === 'string'))];
}

/** A looser schema that the model's API accepts. The result is still validated against the original. */
export function schemaForModel(schema: JsonSchema): JsonSchema {
  const dropped = ['$schema', '$ref', ...COMBINATORS];
  const top = Object.fromEntries(Object.entries(schema).filter(([key]) => !dropped.includes(key)));
  const fields = Object.entries(fieldsOf(schema)).map(([name, all]) => [
    name,
    all.length > 1 ? { anyOf: all } : all[0],
  ]);
  return withoutFormats({ ...top, type: 'object', properties: Object.fromEntries(fields) }) as JsonSchema;
}

function withoutFormats(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutFormats);
  if (!isRecord(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([key, value]) => {
    if (key === 'format') return [];
    if (DATA.includes(key)) return [[key, value]];
    if (!NAMED_SCHEMAS.includes(key) || !isRecord(value)) return [[key, withoutFormats(value)]];
    return [[key, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, withoutFormats(each)]))]];
  });
  return Object.fromEntries(entries);
}
