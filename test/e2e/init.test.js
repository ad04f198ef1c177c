import { join } from 'node:path';
import { write } from '../support/model.js';
import { writeFiles } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(() => world.close());

const GREETING_TEST = "import 'node:test';\nimport './greeting.mjs';\n";

test("init's example runs as written, and is held to the check that was found", async () => {
  const project = await world.project({
    pipeline: '',
    files: { 'greeting.test.mjs': GREETING_TEST },
    model({ system, turn, all }) {
      if (system.includes('fit to keep')) return 'VERDICT: PASS';
      const isRepair = all.includes('## Previous Evaluation');
      return isRepair && turn === 0 ? write(join(project.dir, 'greeting.mjs'), 'export {};\n') : 'Done.';
    },
  });
  expect(await project.gw('init')).toMatchObject({ code: 0, stdout: expect.stringMatching(/check test +node --test/) });
  expect(await project.json('run', 'example', 'Add a greeting.', '--headless')).toMatchObject({ status: 'passed' });
  expect(project.read('greeting.mjs')).toBe('export {};\n');
});

test('claude gives a skill to the model only when the user asks for it', async () => {
  const project = await world.project({ pipeline: '' });
  await project.gw('init');
  const ask = (prompt) =>
    world.launch('claude', ['--strict-mcp-config', '-p', prompt], { cwd: project.dir, env: project.env }).done;
  await ask('Hello.');
  expect(JSON.stringify(project.requests.at(-1).body)).not.toContain('Starts a Gatewalk pipeline');
  await ask('/gatewalk-run fix the login');
  expect(project.requests.at(-1).all).toMatch(/They said: fix the login[^]*Never answer one yourself/);
});

test('init exits with 1 for a file that it cannot add to, and examples with 2 for an unknown name', async () => {
  const { dir } = await world.project({ pipeline: '', files: { '.mcp.json': '{,}' } });
  expect(await world.gw('init', '-d', dir)).toMatchObject({ code: 1, stdout: expect.stringContaining('left alone') });
  expect(await world.gw('examples', 'nothing', '-d', dir)).toMatchObject({ code: 2 });
});

test("doctor names the user's agent whose model is not offered, and examples does not hide that agent", async () => {
  writeFiles(world.env.HOME, {
    '.claude/settings.json': JSON.stringify({ availableModels: ['claude-opus-4-8[1m]', 'claude-sonnet-4-6'] }),
    '.claude/agents/editor.md': '---\nmodel: claude-sonnet-4-5\n---\nYou edit.',
  });
  const project = await world.project({ pipeline: '' });
  const { status, message } = (await project.json('doctor')).find(({ name }) => name === 'models');
  expect([status, ...message.split('\n').slice(1)]).toEqual([
    'warning',
    `${world.env.HOME}/.claude/agents/editor.md: claude-sonnet-4-5`,
  ]);
  expect((await project.json('examples', 'editor')).files).toMatchObject([{ action: 'skipped' }]);
});
