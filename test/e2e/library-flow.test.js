import { createHub } from '../support/hub.js';
import { structured } from '../support/model.js';
import { builds, CONFIGURED, dispatches, moduleOf, team } from '../support/team.js';
import { createWorld, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const done = structured({ outcome: 'pass', notes: 'All the tests pass.' });

test("flow takes a written plan, goes by the tests and not by the implementer's word, and opens a pull request", async () => {
  const hub = createHub(world);
  const project = await world.project({
    pipeline: '',
    env: hub.env,
    files: CONFIGURED,
    model: team({
      implementer(request) {
        if (request.all.includes('Previous Evaluation')) return builds(moduleOf('quota'), done)(request);
        return request.all.includes('Add quota')
          ? builds({ ...moduleOf('quota'), 'quota.mjs': '' }, done)(request)
          : undefined;
      },
    }),
  });
  const { pulls } = hub.attach(project);
  project.write({ 'notes.md': '# Add limits\n\nTwo modules.' });
  const view = await project.json('run', 'flow', '--plan', 'notes.md');
  expect(statuses(view)).toMatchObject({ plan: 'skipped', 'one-pass': 'passed', test: 'passed', pr: 'passed' });
  expect(dispatches(project, 'coordinator')[0].all).toContain(`${project.dir}/notes.md`);
  expect(dispatches(project, 'implementer')).toHaveLength(3);
  expect(pulls()).toMatchObject([{ title: 'Add limits', head: view.branch }]);
});

test("a worca flow mixes built-in stages with its own, and an overlay feeds one's findings to the other", async () => {
  const stages = [
    { name: 'plan' },
    { name: 'implement' },
    { name: 'test', on: { test_failure: { goto: 'implement', loop: 'implement_test' } } },
    { name: 'qa', outputs: { note: '/note' }, on: { rework: { goto: 'implement', loop: 'rework' } } },
    { name: 'pr' },
  ];
  const project = await world.project({
    pipeline: '',
    files: {
      ...CONFIGURED,
      '.claude/settings.json': JSON.stringify({
        worca: { flow: { version: 1, stages }, agents: { planner: { model: 'haiku' } } },
      }),
      '.claude/worca/agents/core/planner.md': 'Call bd create.',
      '.claude/agents/implement.block.md': '<!-- append -->\n{{#if stages.qa.note}}QA says: {{stages.qa.note}}{{/if}}',
      '.claude/agents/qa.md':
        'Passed: {{stages.test.passed}}. Approach: {{plan_approach}} {{files_changed}}\nYou are qa.',
      '.claude/schemas/qa.json': JSON.stringify({
        properties: { outcome: { enum: ['success', 'rework'] }, note: { type: 'string' } },
      }),
    },
    model: team({
      qa: () =>
        structured({ outcome: dispatches(project, 'qa').length === 1 ? 'rework' : 'success', note: 'Name it.' }),
    }),
  });
  const view = await project.json('run', '-f', '.claude/settings.json', 'Add a limit');
  expect([view.status, project.git('rev-list', '--count', `main..${view.branch}`)]).toEqual(['passed', '1']);
  expect(dispatches(project, 'planner')).toMatchObject([{ model: expect.stringContaining('haiku') }]);
  expect(dispatches(project, 'qa')[0].system).toContain('Passed: true. Approach: Two modules. - limit.mjs');
  expect(dispatches(project, 'implementer')[1].all).toContain('QA says: Name it.');
});
