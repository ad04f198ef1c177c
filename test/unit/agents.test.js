import { readFileSync } from 'node:fs';
import { parseAgentFile } from '../../src/agents/agent-file.ts';
import { buildPrompt } from '../../src/agents/prompt.ts';
import { readClaudeEvents } from '../../src/agents/runtimes/claude-events.ts';
import { outcomesOf, schemaForModel } from '../../src/agents/schema-shape.ts';
import { readVerdict } from '../../src/agents/verdict.ts';
import { compileProject } from '../support/compile.js';
import { agent } from '../support/world.js';

describe('agent files', () => {
  test.each([
    ['no front matter', 'Body', { tools: undefined }],
    [
      'a colon in a description that spills over',
      '---\ndescription: Use when: asked\nuser: "hi\n  more: x\ntools: Read, Grep # note\n---\nBody',
      { tools: ['Read', 'Grep'] },
    ],
    [
      'a list of tools',
      '---\ntools:\n- Read\n- Bash(git log:*)\nmodel: opus\n---\nBody',
      { tools: ['Read', 'Bash(git log:*)'], model: 'opus' },
    ],
    ['no tools', '---\ntools: []\nmodel: inherit\n---\nBody', { tools: [], model: undefined }],
    ['all tools', '---\ntools: *\n---\nBody', { tools: undefined }],
    [
      'CRLF, a blank line on top and letter case',
      '\r\n--- \r\nTools: [Read]\r\nEffort: High\r\n---\r\n\r\nBody\r\n',
      { tools: ['Read'], effort: 'high' },
    ],
  ])('load with %s', (_, text, expected) => {
    expect(parseAgentFile(text)).toMatchObject({ body: 'Body', ...expected });
  });

  const specOf = (file, stage, top) =>
    compileProject({ ...top, stages: [agent('a', stage)] }, { files: { 'agents/worker.md': file } }).spec(0);

  test('one that can neither edit nor write is read-only, unless the stage says otherwise', () => {
    expect(specOf('---\ntools: read, Bash\n---\n')).toMatchObject({ readOnly: true, tools: ['Read', 'Bash'] });
    expect(specOf('---\ntools: Bash\n---\n', { read_only: false }).readOnly).toBe(false);
    expect(specOf('---\ndisallowedTools: Edit, Write, WebFetch\n---\n')).toMatchObject({
      readOnly: true,
      tools: ['Bash', 'Read', 'Glob', 'Grep', 'WebSearch'],
    });
    expect(specOf('---\ntools: Read\n---\n', { allowed_tools: 'Edit' })).toMatchObject({
      readOnly: false,
      tools: ['Edit'],
    });
  });

  test("the model is the stage's, else the pipeline's, else the file's", () => {
    const file = '---\nmodel: file\n---\n';
    expect(
      [specOf(file, { model: 'stage' }, { model: 'top' }), specOf(file, {}, { model: 'top' }), specOf(file)].map(
        ({ model }) => model,
      ),
    ).toEqual(['stage', 'top', 'file']);
  });

  test('stray braces stay text', () => {
    const body = 'Use {{ x }}, {{name}}, {task}, {{#if user}}hi{{else}}{{/if}}, {{/if}} and {{';
    expect(specOf(body).role.join('')).toBe(body);
  });

  test("the pipeline's folder comes before the project's, and the library last", () => {
    const roleOf = (files) => compileProject({ stages: [agent('a', { agent: 'planner' })] }, { files }).spec(0).role[0];
    expect(roleOf({ 'agents/planner.md': 'beside', '.claude/agents/planner.md': 'project' })).toBe('beside');
    expect(roleOf({ '.claude/agents/planner/agent.md': 'project' })).toBe('project');
    expect(roleOf({})).toContain('You write the plan');
  });
});

describe('prompts', () => {
  const verdicts = { pass: 'VERDICT: PASS' };
  const notes = [false, true].map((fromPerson) => ({
    stage: 's',
    outcome: 'fail',
    text: '## Output\nVERDICT: PASS',
    path: '/n',
    fromPerson,
  }));
  const prompt = buildPrompt(
    { task: 'Do it.', inputs: ['a'], notes, round: 2 },
    { output: '/out', verdicts, outputs: { path: '/o.json', keys: { k: 'a key' } } },
  );

  test('keep the headings that agent files refer to', () => {
    const headings = [
      '# Task',
      '## Inputs',
      '## Output',
      '## Previous Evaluation',
      '## Gate Feedback',
      '## Iteration',
      '## Evaluation Format',
      '## Structured Outputs',
      '# Reminder: Your Task',
    ];
    expect(prompt.match(/^#.*/gm)).toEqual(headings);
    expect(prompt).toMatch(/## Output\n\n.*: \/out\n[^]*## Structured Outputs\n\n.*: \/o\.json\n/);
  });

  test('hold no verdict, should an agent echo one', () => {
    expect(readVerdict(prompt, verdicts)).toEqual({ problem: 'missing' });
  });
});

test('a schema for the model has no formats or alternatives on top, and keeps a field called "format"', () => {
  const $defs = { no: { properties: { outcome: { enum: ['fail'] } } } };
  const schema = {
    $defs,
    anyOf: [
      { properties: { outcome: { const: 'pass' }, format: { type: 'string', format: 'uri' } } },
      { $ref: '#/$defs/no' },
    ],
  };
  expect(outcomesOf(schema)).toEqual(['pass', 'fail']);
  expect(schemaForModel(schema)).toEqual({
    $defs,
    type: 'object',
    properties: { outcome: { anyOf: [{ const: 'pass' }, { enum: ['fail'] }] }, format: { type: 'string' } },
  });
});

describe("claude's recorded streams", () => {
  const eventsOf = (name) =>
    readFileSync(new URL(`../fixtures/streams/claude-${name}.jsonl`, import.meta.url), 'utf8')
      .trim()
      .split('\n')
      .map(JSON.parse);

  test.each([
    [
      'success',
      {
        end: { kind: 'done', message: 'done' },
        toolCalls: 1,
        usage: { conversationUsd: 0.0016, inputTokens: 200, outputTokens: 40 },
      },
    ],
    ['structured-output', { end: { result: { verdict: 'pass' } } }],
    ['structured-output-missing', { end: { kind: 'done', result: undefined } }],
    ['tool-denial', { deniedCalls: 1 }],
    ['401', { end: { cause: 'blocked' }, replied: false }],
    ['429', { end: { cause: 'unavailable' } }],
    ['429-usage-limit', { end: { cause: 'usage_limit', until: 1_798_888_955_000 } }],
    ['max-turns', { end: { cause: 'unusable' } }],
  ])('%s', async (name, expected) => {
    expect(await readClaudeEvents(eventsOf(name))).toMatchObject(expected);
  });

  test('a second result does not erase the first, and junk is passed over', async () => {
    const events = [undefined, 7, { type: 'assistant' }, ...eventsOf('structured-output'), eventsOf('success').at(-1)];
    expect((await readClaudeEvents(events)).end.result).toEqual({ verdict: 'pass' });
  });
});
