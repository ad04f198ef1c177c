import { readdirSync } from 'node:fs';
import { printPreview } from '../../src/cli/format-preview.ts';
import { toMermaid } from '../../src/runs/graph.ts';
import { previewPipeline } from '../../src/runs/preview.ts';
import { inScratch } from '../support/in-scratch.js';

const preview = (pipeline, request) =>
  inScratch({ 'pipelines/p.yaml': pipeline, 'task.md': 'From the file.' }, async (projectDir) => {
    const before = readdirSync(projectDir, { recursive: true });
    const shown = await previewPipeline({ pipeline: 'p', projectDir, ...request });
    expect(readdirSync(projectDir, { recursive: true })).toEqual(before);
    return shown;
  });

const PIPELINE = `
loops: { repair: 2 }
stages:
  - { name: plan, agent: worker, task_file: task.md, model: opus, effort: high, allowed_tools: [Read] }
  - name: build
    agent: worker
    task: '{task}: {plan.summary} {{#if test.stdout}}again{{else}}first{{/if}} {{test.stdout|nothing}}'
    when: plan.outcome == pass
  - { name: test, type: command, run: npm test, env: { TOPIC: '{task}' }, on: { fail: { goto: build, loop: repair } } }
  - parallel:
      - { name: ship, type: human_gate, prompt: 'Ship {build.summary}?' }
      - { name: each, type: for_each, items: [a, b], stages: [{ name: one, agent: worker, task: 'Do {{item}}' }] }
`;
const request = { variables: { task: 'Mend {it}' } };

test('a dry run gives each agent its settings and prompt, with placeholders for what the run decides', async () => {
  const { stages, dispatches } = await preview(PIPELINE, request);
  expect(stages[0]).toMatchObject({ agent: 'worker', model: 'opus', effort: 'high', tools: ['Read'], readOnly: true });
  expect(stages[0]).toMatchObject({ role: 'You work.', prompt: '# Task\n\nFrom the file.' });
  expect(stages[1].prompt).toBe(
    '# Task\n\nMend {it}: <plan.summary> <if test.stdout>again<else>first<end if> <test.stdout, or else "nothing">',
  );
  expect(dispatches.most).toBe(6);
});

test('it prints conditions, scripts, routes, gates and the bound', async () => {
  const lines = [];
  printPreview(
    { line: (text) => lines.push(...text.split('\n').map((each) => each.trim())), paint: (_, text) => text },
    await preview(PIPELINE, request),
  );
  expect(lines).toEqual(
    expect.arrayContaining([
      'when: <plan.outcome> == pass',
      'run: npm test',
      'env: TOPIC=Mend {it}',
      'on: fail → build (loop repair: at most 2, then ask)',
      'prompt: Ship <build.summary>?',
      '│ Do <item>',
      'Unattended, at most 6 agent dispatches.',
    ]),
  );
});

test('it refuses what a run would refuse', async () => {
  await expect(preview(PIPELINE)).rejects.toThrow('"task" needs a value');
});

test('the graph has subgraphs, gates and labelled routes', async () => {
  expect(toMermaid(await preview(PIPELINE, request)).split('\n')).toEqual([
    'flowchart TD',
    '  n0(["start"])',
    '  n1("plan<br>worker")',
    '  n2("build<br>worker<br>when #60;plan.outcome#62; == pass")',
    '  n3["test<br>npm test"]',
    '  subgraph n4["parallel-1, parallel"]',
    '    n5{{"ship"}}',
    '    subgraph n6["each, for each of 2"]',
    '      n7("one<br>worker")',
    '    end',
    '  end',
    '  n0 --> n1',
    '  n1 --> n2',
    '  n2 --> n3',
    '  n3 --> n4',
    '  n3 -.->|"fail<br>repair, at most 2"| n2',
    '  n8(["end"])',
    '  n4 --> n8',
  ]);
});

test("a user's text is never Mermaid's", async () => {
  const graph = toMermaid(await preview({ stages: [{ name: 'subgraph', type: 'command', run: 'echo "]<b>%%`a`"' }] }));
  expect(graph).toContain('n1["subgraph<br>echo #34;#93;#60;b#62;#37;#37;#96;a#96;#34;"]');
});
