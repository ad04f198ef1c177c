import { join, relative } from 'node:path';
import { isOffered } from '../../src/runs/offered-models.ts';
import { unofferedModels } from '../../src/runs/pinned-models.ts';
import { inScratch } from '../support/in-scratch.js';

const offers = (...availableModels) => JSON.stringify({ availableModels });
const pinned = (model) => `---\nmodel: ${model}\n---\nYou work.`;
const flagged = (files) =>
  inScratch(files, (dir) => {
    const { pins } = unofferedModels(dir, { CLAUDE_CONFIG_DIR: join(dir, 'user') }, join(dir, 'managed'));
    return pins.filter(({ file }) => file.startsWith(dir)).map(({ file, model }) => `${relative(dir, file)} ${model}`);
  });

test.each([
  ['claude-sonnet-4-5', ['claude-sonnet-4-6'], false],
  ['claude-sonnet-4-5', ['sonnet'], true],
  ['claude-opus-4-7', ['opus', 'claude-opus-4-6'], false],
  ['claude-opus-4-7', ['opus', 'opusplan'], true],
  ['claude-sonnet-4-5-20250929', ['sonnet-4-5'], true],
  ['claude-sonnet-4-5', ['claude-sonnet-4-5-20250929'], false],
  ['claude-opus-4-60', ['claude-opus-4-6'], false],
  ['claude-opus-4-6', ['Claude-Opus-4-6[1m]'], true],
  ['opus[1m]', ['claude-opus-4-6'], true],
  ['sonnet', ['claude-opus-4-6'], false],
  ['default', [], true],
  ['haiku', [], false],
])('%s among %j: %s', (model, offered, expected) => {
  expect(isOffered(model, offered)).toBe(expected);
});

test('a pin is found in an agent, a pipeline and an alias, and each is named once', async () => {
  const stages = [
    { name: 'a', agent: 'worker', model: 'cheap', variables: { model: 'not one' } },
    { name: 'b', type: 'pge', evaluator: { agent: 'worker', model: 'claude-opus-4-1' } },
  ];
  expect(
    await flagged({
      'user/settings.json': offers('claude-opus-4-8[1m]'),
      '.claude/settings.local.json': `\uFEFF${offers('claude-sonnet-4-6')}`,
      'gatewalk.yaml': { models: { cheap: 'haiku' } },
      'pipelines/p.yaml': { model: 'sonnet', stages },
      '.claude/agents/summary.md': pinned('claude-sonnet-4-5'),
      'agents/fine/agent.md': pinned('claude-opus-4-8'),
      'agents/free.md': pinned('inherit'),
    }),
  ).toEqual(['gatewalk.yaml haiku', 'pipelines/p.yaml claude-opus-4-1', '.claude/agents/summary.md claude-sonnet-4-5']);
});

test('a managed list cannot be added to, and with no list all are offered', async () => {
  const files = { 'agents/a.md': pinned('haiku') };
  expect(await flagged(files)).toEqual([]);
  const managed = {
    'managed/managed-settings.json': offers('opus'),
    'managed/managed-settings.d/a.json': offers('sonnet'),
  };
  expect(await flagged({ ...files, ...managed, 'user/settings.json': offers('haiku') })).toEqual(['agents/a.md haiku']);
});
