import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builds, CONFIGURED, dispatches, moduleOf, planFor, team } from '../support/team.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

test('gated builds the plan as a person edited it, rebuilds from clean files, and offers edited code again', async () => {
  const project = await world.project({
    pipeline: '',
    files: { ...CONFIGURED, 'CLAUDE.md': '# Rules\n' },
    model: team({
      implementer: (request) =>
        dispatches(project, 'implementer').length === 1
          ? builds(moduleOf('wrong'), 'IMPLEMENTATION COMPLETE')(request)
          : undefined,
      'impl-reviewer': () =>
        dispatches(project, 'impl-reviewer').length === 1
          ? '- It belongs in a module of its own.\n\nVERDICT: STRUCTURAL'
          : undefined,
    }),
  });
  const { id } = await project.json('run', 'gated', 'Add a limit', '--detach');
  async function approve(stage, meanwhile) {
    const view = await project.json('wait', id);
    expect(view.gates.map((gate) => gate.stage)).toEqual([stage]);
    meanwhile?.(view);
    await project.gw('approve', id);
  }

  await approve('plan-gate');
  await approve('review-gate', ({ gates }) =>
    writeFileSync(gates[0].artifacts[0], planFor('wrong.mjs', 'wrong.test.mjs')),
  );
  await approve('build-gate');
  await approve('review-gate', ({ workspace }) => expect(existsSync(join(workspace, 'wrong.mjs'))).toBe(false));
  await approve('build-gate');
  await approve('finalize', ({ workspace }) => appendFileSync(join(workspace, 'limit.mjs'), '// By hand.\n'));
  await approve('sweep-gate');
  await approve('rule-gate');
  await approve('finalize', ({ branch }) => expect(project.git('rev-list', '--count', branch)).toBe('1'));

  const { status, waivers, branch, reports } = await project.json('wait', id);
  expect([status, waivers]).toEqual(['passed', []]);
  expect(dispatches(project, 'explorer')).toHaveLength(2);
  expect(dispatches(project, 'planner').map(({ model }) => model)).toEqual([
    expect.stringContaining('opus'),
    expect.stringContaining('opus'),
  ]);
  expect(dispatches(project, 'planner')[1].all).toContain('It belongs in a module of its own.');
  expect(dispatches(project, 'implementer')[0]).toMatchObject({
    model: expect.stringContaining('sonnet'),
    all: expect.stringContaining('- wrong.mjs'),
  });
  expect(dispatches(project, 'impl-reviewer')).toHaveLength(3);
  expect(project.git('log', '--format=%s', '--name-only', `main..${branch}`).split(/\n+/)).toEqual([
    'Add a rule to CLAUDE.md',
    'CLAUDE.md',
    'Add a limit',
    'limit.mjs',
    'limit.test.mjs',
  ]);
  expect(project.git('show', `${branch}:limit.mjs`)).toContain('By hand.');
  expect(project.git('show', `${branch}:CLAUDE.md`)).toBe(
    '# Rules\n\n- Give `reduce` a first value; $(it) throws without.',
  );
  expect(reports.map(({ text }) => text)).toEqual([
    '**Unused**\n\nNone',
    expect.stringContaining('3 files differ'),
    '**What**\n\nIt adds a limit.',
  ]);
});
