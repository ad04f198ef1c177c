import { spawnSync } from 'node:child_process';

const gatewalk = (...args) =>
  spawnSync(process.execPath, ['dist/gatewalk.cjs', 'plan', ...args], { encoding: 'utf8', env: {} });

test('plan shows the tasks, which run side by side, and their commands', () => {
  const { status, stdout } = gatewalk('test/fixtures/plans/sdd.md');
  expect(status).toBe(0);
  expect(stdout).toMatch(/2 +open +Lend a book[^]*Side by side\n +2, 3\n[^]*3 +flutter test/);
});

test('plan --json has the finished tasks too', () => {
  const { tasks, problems } = JSON.parse(gatewalk('test/fixtures/plans/sdd.md', '--json').stdout);
  expect(tasks.map(({ done }) => done)).toEqual([true, false, false, true, false]);
  expect(problems).toEqual([]);
});

test('plan prints the template, and refuses it unfilled', () => {
  expect(gatewalk('--template').stdout).toContain('### Task 1: [title]');
  expect(gatewalk('library/agents/plan-template.block.md')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/block\.md:\d+:1 .*placeholder/),
  });
});

test('plan says when its file is missing', () => {
  expect(gatewalk('absent.md')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('absent.md does not exist'),
  });
});
