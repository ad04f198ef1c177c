import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'yaml';
import { validatorFor } from '../../src/agents/result-schema.ts';
import { strictSchema, withoutFillers } from '../../src/agents/strict-schema.ts';
import { ROOT } from '../support/tools.js';

function isStrict({ type, anyOf, items, properties, required, additionalProperties }) {
  if (anyOf) return anyOf.every(isStrict);
  if (type !== 'object') return type === 'array' ? isStrict(items) : typeof type === 'string';
  const names = Object.keys(properties);
  return (
    additionalProperties === false && names.join() === required.join() && Object.values(properties).every(isStrict)
  );
}

const object = (properties, more) => ({ type: 'object', properties, ...more });

/** A schema, a value that fits it, and that value as a strict model must give it. */
const { record: samples } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(
      { schema: { type: 'string', format: 'date' }, value: '2020-01-01', given: '2020-01-01' },
      { schema: { enum: ['a', 'b', 3] }, value: 3, given: 3 },
      { schema: { oneOf: [{ const: 'a' }, { type: 'integer' }] }, value: 'a', given: 'a' },
      { schema: { type: ['number', 'null'] }, value: 1.5, given: 1.5 },
    ),
    tie('value').map(({ schema, value, given }) => ({
      schema: { type: 'array', items: schema },
      value: [value],
      given: [given],
    })),
    tie('record'),
  ),
  record: fc
    .array(fc.tuple(tie('value'), fc.constantFrom('required', 'present', 'absent')), { minLength: 1, maxLength: 4 })
    .map((drawn) => {
      const fields = drawn.map(([sample, how], index) => ({
        name: ['type', 'enum', 'required', 'b'][index],
        how,
        ...sample,
      }));
      const by = (pick, some = fields) => Object.fromEntries(some.map((field) => [field.name, pick(field)]));
      const required = fields.filter(({ how }) => how === 'required').map(({ name }) => name);
      return {
        schema: object(
          by(({ schema }) => schema),
          { required },
        ),
        value: by(
          ({ value }) => value,
          fields.filter(({ how }) => how !== 'absent'),
        ),
        given: by(({ how, given }) => (how === 'absent' ? null : given)),
      };
    }),
}));

test('every result can be given under the strict schema, and comes back as itself', () => {
  const property = fc.property(samples, ({ schema, value, given }) => {
    const strict = strictSchema(schema);
    expect([isStrict(strict), validatorFor(strict)(given)]).toEqual([true, undefined]);
    expect(withoutFillers(given, schema)).toStrictEqual(value);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('alternatives and references are merged, and a null that is required is kept', () => {
  const schema = {
    $defs: {
      pass: object(
        { outcome: { const: 'pass' }, note: { type: ['string', 'null'] } },
        { required: ['outcome', 'note'] },
      ),
    },
    oneOf: [
      { $ref: '#/$defs/pass' },
      object({ outcome: { const: 'fail' }, why: { type: 'string' } }, { required: ['outcome', 'why'] }),
    ],
  };
  expect(strictSchema(schema).properties.outcome).toEqual({ type: 'string', enum: ['pass', 'fail'] });
  expect(withoutFillers({ outcome: 'pass', note: null, why: null }, schema)).toEqual({ outcome: 'pass', note: null });
});

test.each([
  ['a value of any type', object({ a: {} })],
  ['a map', object({ a: { type: 'object', additionalProperties: { type: 'string' } } })],
  [
    'a tree',
    { $ref: '#/$defs/n', $defs: { n: object({ left: { $ref: '#/$defs/n' }, right: { $ref: '#/$defs/n' } }) } },
  ],
])('a schema with %s is not made strict', (_, schema) => {
  expect(strictSchema(schema)).toBeUndefined();
});

test.each(readdirSync(join(ROOT, 'library/schemas')))('the shipped %s has a strict form', (name) => {
  expect(isStrict(strictSchema(parse(readFileSync(join(ROOT, 'library/schemas', name), 'utf8'))))).toBe(true);
});
