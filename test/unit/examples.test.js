import { join } from 'node:path';
import { copyExamples, listLibrary } from '../../src/runs/examples.ts';
import { compileOnly, memoryStore } from '../../src/runs/inspect.ts';
import { inScratch } from '../support/in-scratch.js';
import { actionsOf, complaintsOf, filesOf, gitAt } from '../support/set-up.js';
import { ROOT } from '../support/tools.js';

const CONFIG = { 'gatewalk.yaml': { checks: { test: 'true' } } };
const { pipelines, agents } = listLibrary();
const copy = (files, ...names) => inScratch(files, (projectDir) => actionsOf(copyExamples(names, { projectDir })));

const inProject = (work) =>
  inScratch(CONFIG, (dir) => {
    for (const line of ['init', 'commit --allow-empty -m Start']) gitAt(dir)(line);
    return work(dir);
  });

test.each(pipelines.map(({ name }) => name))('a copy of %s needs nothing from the library', (pipeline) =>
  inProject((projectDir) => {
    copyExamples([pipeline], { projectDir });
    const { compiled, problems } = compileOnly({ pipeline, projectDir }, { unbound: true, imagined: true });
    expect(problems).toEqual([]);
    const read = Object.keys(memoryStore(compiled).get(compiled.program.sources));
    expect(read.filter((file) => file.startsWith(join(ROOT, 'library')))).toEqual([]);
  }),
);

test('the whole library passes check and test once copied, and a second copy changes nothing', () =>
  inProject(async (projectDir) => {
    copyExamples([], { projectDir });
    expect((await complaintsOf(projectDir)).filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(new Set(Object.values(actionsOf(copyExamples([], { projectDir }))))).toEqual(new Set(['unchanged']));
  }));

test('a pipeline brings just what it needs, and an agent its operations', async () => {
  expect(Object.keys(await copy({}, 'polish', 'operator'))).toEqual([
    'pipelines/polish.test.yaml',
    'pipelines/polish.yaml',
    'agents/claim-checker.md',
    'agents/editor.md',
    'agents/evaluator.md',
    'agents/operator/agent.md',
    'agents/operator/postmortem.md',
    'agents/operator/runbook.md',
  ]);
});

test.each([
  [{ 'agents/editor.md': 'Mine.' }, { 'agents/editor.md': 'kept' }],
  [{ 'agents/editor/agent.md': 'Mine.' }, { 'agents/editor.md': 'skipped' }],
  [{ '.claude/agents/editor.md': 'Mine.' }, { 'agents/editor.md': 'skipped' }],
  [{ 'gatewalk.yaml': 'agent_paths: [team]', 'team/editor.md': 'Mine.' }, { 'agents/editor.md': 'skipped' }],
  [{ '.claude/agents/editor.md': '<!-- append -->\nMore.' }, { 'agents/editor.md': 'created' }],
  [
    { 'pipelines/polish.yaml': 'stages: []' },
    { 'pipelines/polish.yaml': 'kept', 'pipelines/polish.test.yaml': 'skipped' },
  ],
  [{ 'pipelines/polish.yml': 'stages: []' }, { 'pipelines/polish.yaml': 'skipped' }],
])('a copy does not take the place of %j', (files, actions) =>
  inScratch(files, (projectDir) => {
    expect(actionsOf(copyExamples(['polish'], { projectDir }))).toMatchObject(actions);
    expect(filesOf(projectDir)).toMatchObject(files);
  }),
);

test('an unknown name, or a dry run, writes nothing', () =>
  inScratch({}, (projectDir) => {
    const before = filesOf(projectDir);
    expect(() => copyExamples(['polish', 'documnet'], { projectDir })).toThrow('Did you mean "document"?');
    expect(copyExamples([], { projectDir, dryRun: true }).files).not.toEqual([]);
    expect(filesOf(projectDir)).toEqual(before);
  }));

test('all that is listed has a description', () => {
  expect([...pipelines, ...agents].filter(({ description }) => !description)).toEqual([]);
  expect(agents.find(({ name }) => name === 'operator').operations).toEqual(['postmortem', 'runbook']);
});
