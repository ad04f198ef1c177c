import { isRecord, own } from '../program/own.ts';
import type { JsonSchema } from '../program/specs.ts';
import { facets } from './schema-shape.ts';

/** Within what a strict API takes. They also end a schema that refers to itself. */
const MAX_DEPTH = 8;
const MAX_VALUES = 1000;

const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());
const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
const choicesOf = (facet: JsonSchema) => ('const' in facet ? [facet.const] : listOf(facet.enum));

function typesOf(facet: JsonSchema): unknown[] {
  if (facet.type) return listOf(facet.type);
  return facet.properties ? ['object'] : facet.items ? ['array'] : choicesOf(facet).map(typeOf);
}

/** All that some schemas say about one value, whichever of their alternatives it is. */
function describe(schemas: unknown[], root: JsonSchema) {
  const all = schemas.flatMap((schema) => facets(schema, root));
  const fields = all.map(({ properties }) => (isRecord(properties) ? properties : {}));
  const objects = all.filter((facet) => typesOf(facet).includes('object') || facet.required);
  return {
    all,
    types: [...new Set(all.flatMap(typesOf))],
    names: [...new Set([...fields.flatMap(Object.keys), ...all.flatMap(({ required }) => listOf(required))])].map(
      String,
    ),
    field: (name: string) => fields.flatMap((each) => own(each, name) ?? []),
    items: all.flatMap(({ items }) => listOf(items)),
    requiredBy: (name: string) => objects.map(({ required }) => listOf(required).includes(name)),
  };
}

/**
 * The schema for an API that takes only closed objects with every field required. An optional field may be null there.
 * Limits such as `minLength` are left to the validation against the original. Gives nothing for a schema that cannot be put
 * so without barring results: one with a value of any type, a map, or no end.
 */
export function strictSchema(root: JsonSchema): JsonSchema | undefined {
  let values = 0;

  function convert(schemas: unknown[], depth: number, isOptional = false): JsonSchema | undefined {
    const { all, types, names, field, items, requiredBy } = describe(schemas, root);
    if (types.length === 0 || depth > MAX_DEPTH || ++values > MAX_VALUES) return undefined;

    function ofType(type: unknown): JsonSchema | undefined {
      if (type === 'array') {
        const each = all.some(({ prefixItems }) => prefixItems) ? undefined : convert(items, depth + 1);
        return each && { type, items: each };
      }
      if (type === 'object') {
        const isMap = all.some((facet) => facet.patternProperties || facet.additionalProperties);
        const fields = names.map((name) => [name, convert(field(name), depth + 1, requiredBy(name).includes(false))]);
        if (isMap || names.length === 0 || fields.some(([, each]) => !each)) return undefined;
        return { type, properties: Object.fromEntries(fields), required: names, additionalProperties: false };
      }
      const lists = all.filter((facet) => typesOf(facet).includes(type)).map(choicesOf);
      const choices = [...new Set(lists.flat())].filter((choice) => typeof choice === 'string');
      return type === 'string' && lists.every(({ length }) => length > 0) ? { type, enum: choices } : { type };
    }

    const options = [...new Set([...types, ...(isOptional ? ['null'] : [])])].map(ofType);
    if (options.includes(undefined)) return undefined;
    const description = all.find((facet) => typeof facet.description === 'string')?.description;
    return { ...(options.length > 1 ? { anyOf: options } : options[0]), ...(description ? { description } : {}) };
  }

  const strict = convert([root], 0);
  return strict?.type === 'object' ? strict : undefined;
}

/** Takes out of a result the nulls that stand for optional fields. */
export function withoutFillers(result: unknown, root: JsonSchema): unknown {
  function clean(value: unknown, schemas: unknown[]): unknown {
    if (schemas.length === 0 || typeof value !== 'object' || value === null) return value;
    const { field, items, requiredBy } = describe(schemas, root);
    if (Array.isArray(value)) return value.map((item) => clean(item, items));
    const isFiller = (name: string) => {
      const { types } = describe(field(name), root);
      return types.length > 0 && !(types.includes('null') && requiredBy(name).includes(true));
    };
    const kept = Object.entries(value).filter(([name, each]) => each !== null || !isFiller(name));
    return Object.fromEntries(kept.map(([name, each]) => [name, clean(each, field(name))]));
  }
  return clean(result, [root]);
}
