import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { configJsonSchema, pipelineJsonSchema } from '../../src/pipeline/json-schema.ts';
import { isTestFile } from '../../src/runs/request.ts';
import { testPipelines } from '../../src/runs/testing/index.ts';
import { schemaErrors } from '../support/json-schema.js';
import { compileProject } from '../support/compile.js';
import { inScratch } from '../support/in-scratch.js';
import { ROOT } from '../support/tools.js';
import { agent, gate } from '../support/world.js';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const filesIn = (folder) => readdirSync(join(ROOT, folder)).map((name) => `${folder}/${name}`);
const pages = ['README.md', ...filesIn('docs').filter((file) => file.endsWith('.md'))];
const CONFIG = { 'gatewalk.yaml': { checks: { test: 'true' } } };

const CHECKS = {
  '': (text) => compileProject(text, { unbound: true, files: CONFIG }),
  config: (text) => compileProject({ stages: [gate('ask')] }, { files: { 'gatewalk.yaml': text } }),
  scenario: (text) =>
    compileProject(
      { stages: [agent('write'), agent('review')] },
      { files: { 'play.yaml': text }, scenario: 'play.yaml' },
    ),
};

const examples = pages.flatMap((page) =>
  [...read(page).matchAll(/^```yaml ?(\w*)\n([^]*?)^```/gm)].map(([, kind, text], index) => [
    `${page}, example ${index + 1}`,
    kind,
    text,
  ]),
);

const library = filesIn('library/pipelines').filter((file) => file.endsWith('.yaml') && !isTestFile(file));
const written = [...examples, ...library.map((file) => [file, '', read(file)])];
const ofKind = (...kinds) => written.filter(([, kind]) => kinds.includes(kind));

test.each(examples.filter(([, kind]) => kind !== 'test'))('%s is valid', (_, kind, text) => {
  expect(CHECKS[kind](text)).toMatchObject({ errors: [], warnings: [] });
});

const SCHEMAS = { '': schemaErrors(pipelineJsonSchema()), config: schemaErrors(configJsonSchema()) };

test.each(ofKind(...Object.keys(SCHEMAS)))('%s fits the schema for editors', (_, kind, text) => {
  expect(SCHEMAS[kind](parse(text, { merge: true }))).toEqual([]);
});

test.each(ofKind('test'))('the cases of %s pass', async (_, __, text) => {
  const [{ problems, cases }] = await inScratch({ ...CONFIG, 'pipelines/a.test.yaml': text }, (dir) =>
    testPipelines([], dir),
  );
  expect([...problems, ...cases.flatMap(({ failures }) => failures)]).toEqual([]);
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the tests that are named for the promises exist', () => {
  const named = [
    ...read('docs/architecture.md')
      .replace(/[^]*\| Promise/, '')
      .matchAll(/`([\w-]+)`: (.+?)(?:;| \|)/g),
  ];
  expect(named.length).toBeGreaterThan(8);
  expect(named.filter(([, file, title]) => !read(`test/e2e/${file}.test.js`).includes(title))).toEqual([]);
});
