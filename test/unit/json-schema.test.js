import { parse } from 'yaml';
import { configJsonSchema, pipelineJsonSchema } from '../../src/pipeline/json-schema.ts';
import { schemaErrors } from '../support/json-schema.js';

const errorsIn = schemaErrors(pipelineJsonSchema());

function undescribed(schema, path = []) {
  if (typeof schema !== 'object' || schema === null) return [];
  const own = Object.entries(schema.properties ?? {}).filter(([, { description }]) => !description);
  const inner = Object.entries(schema).filter(([key]) => key !== 'if');
  return [
    ...own.map(([key]) => [...path, key].join('.')),
    ...inner.flatMap(([key, value]) =>
      key === 'properties'
        ? Object.entries(value).flatMap(([name, each]) => undescribed(each, [...path, name]))
        : undescribed(value, [...path, key]),
    ),
  ];
}

test('every key has a description', () => {
  expect(undescribed([pipelineJsonSchema(), configJsonSchema()])).toEqual([]);
});

test('numbers, booleans and short forms fit as users write them', () => {
  const pipeline = `
    budget_usd: 2.5
    x-anchors: { any: thing }
    variables: { task: null, count: 3, deep: true }
    loops: { repair: 2, bare: null, slow: { max: '3', exhausted: fail } }
    stages:
      - { name: 1, agent: a, read_only: true, timeout: 90, max_turns: 5, inputs: a.md, outputs: [x], on: { fail: end } }
      - parallel: [{ name: b, type: command, run: true, env: { N: 1 }, retry: false, description: Why }]
      - { name: c, type: ge, generator: { agent: a }, evaluator: { agent: a }, contract: { deliverable: d, max_iterations: 2 } }
  `;
  expect(errorsIn(parse(pipeline))).toEqual([]);
});

test.each([
  '{ stage: [] }',
  '{ stages: [{ name: a, agent: a, human_reveiw: true }] }',
  '{ stages: [{ name: a, type: comand }] }',
  '{ stages: [{ name: a, type: command, agent: a }] }',
  '{ stages: [{ name: a, agent: a, effort: hard }] }',
  '{ stages: [{ name: a, agent: a, read_only: maybe }] }',
  '{ stages: [{ name: a, agent: a, on: { fail: { goto: a, lop: b } } }] }',
  '{ stages: [{ name: a, agent: a, on: { fail: { loop: b } } }] }',
  '{ stages: [{ parallel: [{ name: a, agnet: a }] }] }',
  '{ stages: [{ name: g, type: group, stages: [{ name: a, agnet: a }] }] }',
  '{ loops: { repair: { max: 10001 } }, stages: [{ name: a, agent: a }] }',
])('%s does not fit', (text) => {
  expect(errorsIn(parse(text))).not.toEqual([]);
});

test("the configuration's short forms fit, and a misspelt key does not", () => {
  const errors = schemaErrors(configJsonSchema());
  const config = '{ commit: { trailers: [{ Refs: A-1 }] }, guards: { deny_commands: [git push], max_blocks: 2 } }';
  expect(errors(parse(config))).toEqual([]);
  expect(errors({ guards: { deny_path: ['.env'] } })).not.toEqual([]);
});
