import { CONFIGURED, moduleOf, SAMPLE, sddPlan, team } from '../support/team.js';
import { createWorld, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

describe('in a repository with no gatewalk.yaml and no remote', () => {
  const sample = (files) => world.project({ pipeline: '', files: { ...SAMPLE, ...files }, model: team() });

  test.each([
    ['gated', ['Add a limit'], 'checks', ['limit']],
    ['feature', ['Add a limit'], 'recheck', ['limit']],
    ['flow', ['Add limits', '--var', 'plan_review=true', 'learn=true'], 'test', ['limit', 'quota']],
    ['sdd', ['--plan', 'plan.md'], 'checks', ['limit', 'quota']],
  ])('%s finds the checks, and ends in a commit that lands', async (name, args, checks, modules) => {
    const project = await sample({ 'plan.md': sddPlan(['limit', 'quota']) });
    const { stdout, stderr } = await project.gw('run', name, '--headless', '--json', ...args);
    const view = JSON.parse(stdout);
    expect([view.status, view.waivers, statuses(view)[checks]]).toEqual(['passed', [], 'passed']);
    expect(stderr).toContain('checks seem to be: node --test');
    expect(project.git('status', '--porcelain')).toBe('');
    expect((await project.gw('land', view.id)).code).toBe(0);
    expect(project.git('diff', '--name-only', 'HEAD~').split('\n')).toEqual(
      modules.flatMap((each) => Object.keys(moduleOf(each))),
    );
  });

  test.each([
    ['full-review', 'Verdict: Approve\nChecks: passed'],
    ['review-changes', 'Verdict: Approve\nChecks: passed'],
    ['pr-summary', 'It adds a limit.'],
    ['dead-code', '**Unused**'],
  ])('%s prints its report', async (name, report) => {
    const project = await sample();
    project.write(moduleOf('limit'));
    expect(await project.gw('run', name)).toMatchObject({ code: 0, stdout: expect.stringContaining(report) });
  });

  test('write-plan writes a plan that sdd takes once it is committed', async () => {
    const project = await sample();
    const { stdout } = await project.gw('run', 'write-plan', 'Add "limits" & $(quotas)', '--headless');
    const [, plan] = /run sdd --plan (docs\/plans\/\d{4}-\d\d-\d\d-add-limits-quotas.md)/.exec(stdout);
    const dryRun = () => project.gw('run', 'sdd', '--plan', plan, '--dry-run');
    expect(await dryRun()).toMatchObject({ code: 2, stderr: expect.stringContaining('is not committed') });
    project.git('add', '--all');
    project.git('commit', '--quiet', '--message', 'Plan');
    expect(await dryRun()).toMatchObject({ code: 0, stdout: expect.stringContaining('task 2: node quota.test.mjs') });
  });
});

test('a broken set-up costs nothing', async () => {
  const project = await world.project({
    pipeline: '',
    files: { ...CONFIGURED, 'total.mjs': 'export (' },
    model: team(),
  });
  const { code, stdout } = await project.gw('run', 'gated', 'Add a limit', '--headless');
  expect([code, project.requests]).toEqual([1, []]);
  expect(stdout).toContain('Failed: test (node --test), syntax (node --check total.mjs)');
});

test('a project with no checks is told so, and its checks are skipped and not passed', async () => {
  const project = await world.project({ pipeline: '', model: team() });
  const { stdout, stderr } = await project.gw('run', 'flow', 'Add limits', '--json');
  expect(statuses(JSON.parse(stdout))).toMatchObject({ test: 'skipped', 'pr-commit': 'passed', pr: 'skipped' });
  expect(stderr).toMatch(/has no checks, so nothing will be tested[^]*open no pull request/);
});
