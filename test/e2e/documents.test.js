import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathUnder, write } from '../support/model.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(() => world.close());

const [PASS, FAIL] = ['### Overall: PASS', '### Overall: FAIL'];
const read = (file_path) => ({ tool: { name: 'Read', input: { file_path } } });

/** `roles` has, for words of each agent's prompt, its replies turn by turn. A reply may depend on the request. */
async function runWith(files, roles, args) {
  const order = [];
  const project = await world.project({
    pipeline: '',
    files,
    model(request) {
      const role = Object.keys(roles).find((words) => request.system.includes(words));
      if (request.turn === 0) order.push(role);
      const reply = roles[role][request.turn];
      return typeof reply === 'function' ? reply(request, project) : reply;
    },
  });
  return { project, order, run: await project.json('run', ...args, '--headless') };
}

test('document researches, plans, agrees on criteria, writes and evaluates', async () => {
  const { project, order, run } = await runWith(
    {},
    {
      'find out what is true': ['Entries live for an hour.'],
      'plan a document': ['One section.'],
      'good enough': [({ all }) => (all.includes('Write the contract') ? '1. Gives the lifetime.' : PASS)],
      'write the document': [
        ({ all }) => read(/\/\S+research\.md/.exec(all)[0]),
        (request) => write(pathUnder('## Output', request), /Entries.*hour\./.exec(request.last)[0]),
        'Written.',
      ],
    },
    ['document', 'A guide to the cache.', '-v', 'file=docs/cache.md'],
  );
  expect(run).toMatchObject({ status: 'passed', waivers: [] });
  expect(order).toEqual([
    'find out what is true',
    'plan a document',
    'good enough',
    'write the document',
    'good enough',
  ]);
  expect(project.read('docs/cache.md')).toBe('Entries live for an hour.');
});

test('polish has a wrong claim edited, and checked again', async () => {
  const edit = (_, { dir }) => ({
    tool: { name: 'Edit', input: { file_path: join(dir, 'guide.md'), old_string: '80.', new_string: '8080.' } },
  });
  const { project, order, run } = await runWith(
    { 'guide.md': 'The port is 80.\n' },
    {
      'document is true': [(_, own) => (own.read('guide.md').includes('8080') ? 'All confirmed.' : 'It is 8080.')],
      'You revise': [(_, { dir }) => read(join(dir, 'guide.md')), edit, 'Mended.'],
      'good enough': [
        ({ all }) => read(/\/\S+claims\.md/.exec(all)[0]),
        ({ last }) => (last.includes('All confirmed.') ? PASS : FAIL),
      ],
    },
    ['polish', '-v', 'file=guide.md'],
  );
  expect(run).toMatchObject({ status: 'passed', waivers: [] });
  expect(order).toEqual(['document is true', 'You revise', 'document is true', 'good enough']);
  expect(project.read('guide.md')).toBe('The port is 8080.\n');
});

test('tune-prompt changes the prompt until its result matches, and keeps the first version', async () => {
  const { project, run } = await runWith(
    { 'prompt.md': 'Label it.', 'cases.md': 'I want my money back.', 'expected.md': 'billing' },
    {
      'prompt is measured': [(_, own) => (own.read('prompt.md').includes('Refunds') ? 'billing' : 'bug')],
      'improve a prompt': [
        (request) => read(pathUnder('## Output', request)),
        (request) => write(pathUnder('## Output', request), 'Label it. Refunds are billing.'),
        'Added a rule.',
      ],
      'good enough': [
        ({ all }) => read(/\/\S+result\.md/.exec(all)[0]),
        ({ last }) => (last.includes('billing') ? PASS : FAIL),
      ],
    },
    ['tune-prompt', '-v', 'prompt=prompt.md', 'cases=cases.md', 'expected=expected.md'],
  );
  expect(run).toMatchObject({ status: 'passed', waivers: [] });
  expect(project.read('prompt.md')).toBe('Label it. Refunds are billing.');
  expect(readFileSync(join(run.artifactDir, 'tune/artifact-v0.md'), 'utf8')).toBe('Label it.');
});
