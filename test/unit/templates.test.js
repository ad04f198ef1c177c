import fc from 'fast-check';
import { render, renderPath, toText } from '../../src/templates/render.ts';
import { compileProject } from '../support/compile.js';
import { agent, command } from '../support/world.js';

const VALUES = {
  var: { task: 'fix it' },
  place: { pipeline_name: 'demo' },
  iteration: 2,
  stages: { 'first-step': { stdout: 'out', exit_code: 0, list: [], deep: { a: ['x', 'y'] }, flag: false } },
};

function templateOf(task, more) {
  const stages = [
    command('first-step', 'true', { outputs: ['list', 'deep', 'flag'] }),
    agent('second', { task, ...more }),
  ];
  const variables = { plain: 'P', nested: '<{plain}|{task}>', off: false, version: 1 };
  const { spec, errors } = compileProject(
    { variables, stages },
    { variables: { task: '' }, files: { 'agents/rules.block.md': 'Rule {{plain}}.\n' } },
  );
  expect(errors).toEqual([]);
  return spec(1).task.text;
}

test.each([
  ['{task} {{task}} {{ task }}', 'fix it fix it fix it'],
  ['{first-step.stdout} {{stages.first-step.exit_code}} {first-step.deep.a.1}', 'out 0 y'],
  ['{nested} {version} {iteration} {pipeline_name}', '<P|fix it> 1 2 demo'],
  ['{{first-step.summary|nothing}} {{task|nothing}} {{optional|none}}', 'nothing fix it none'],
  ['{{#if task}}a{{#if first-step.list}}b{{else}}c{{/if}}{{else}}d{{/if}}', 'ac'],
  ['{{#if off}}a{{/if}}{{#if first-step.flag}}b{{/if}}{{#if optional}}{{optional}}{{/if}}', ''],
  ['{{block:rules}}', 'Rule P.'],
  ['GET /users/{id} {"a": {b}} ${HOME} {{ vue }} {{', 'GET /users/{id} {"a": {b}} ${HOME} {{ vue }} {{'],
  ['{{"{task}"}} {{"{{"}}', '{task} {{'],
])('%s', (template, expected) => {
  expect(render(templateOf(template), VALUES)).toBe(expected);
});

test("a stage's variable wins, and does not change the pipeline's other variables", () => {
  expect(render(templateOf('{plain} {nested}', { variables: { plain: '{plain}2' } }), VALUES)).toBe('P2 <P|fix it>');
});

test('lists and objects read as Markdown', () => {
  expect(toText([{ file: 'a.js', lines: [1, 2] }, 'two\nlines', true])).toBe(
    '- file: a.js\n  - lines:\n    - 1\n    - 2\n- two\n  lines\n- true',
  );
});

test('a path with a missing value is an error', () => {
  expect(() => renderPath(templateOf('{first-step.summary}/plan.md'), VALUES)).toThrow('first-step.summary');
});

test('a value is never read as a template', () => {
  const template = templateOf('[{nested}] [{first-step.stdout}]');
  const value = fc
    .array(fc.oneof(fc.string(), fc.constantFrom('{plain}', '{{plain}}', '{{#if task}}', '$&', '{task}')))
    .map((parts) => parts.join(''));
  const property = fc.property(value, (text) => {
    expect(render(template, { var: { task: text }, stages: { 'first-step': { stdout: text } } })).toBe(
      `[<P|${text}>] [${text}]`,
    );
  });
  fc.assert(property, { seed: 1 });
});
