import { readFileSync } from 'node:fs';
import { structured } from '../support/model.js';
import { builds, CONFIGURED, dispatches, EMPTY_TOTAL, EMPTY_TOTAL_FIX, moduleOf, team } from '../support/team.js';
import { CLI } from '../support/tools.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const finds =
  (...findings) =>
  () =>
    structured({ findings });
const VAGUE = { severity: 'major', title: 'It may be <b>slow</b>', file: 'total.mjs', line: 900 };

function commit(project, files) {
  project.write(files);
  project.git('add', '--all');
  project.git('commit', '--quiet', '--message', 'More');
}

test('full-review covers the branch, its uncommitted work and a merge under way, and nothing that the base brought', async () => {
  const project = await world.project({
    pipeline: '',
    files: {
      ...CONFIGURED,
      'gatewalk.yaml': { base: 'develop', checks: { test: 'node --test && echo ran >> .git/checked' } },
      '.claude/agents/bug-classes.block.md': 'A discount that is not divided by 100.',
    },
    model: team({
      'code-reviewer': finds(VAGUE, { ...EMPTY_TOTAL, severity: 'major' }),
      'qa-engineer': finds({ ...EMPTY_TOTAL, title: 'An empty basket throws' }),
    }),
  });
  project.git('switch', '--quiet', '--create', 'develop');
  commit(project, { 'older.txt': 'x' });
  project.git('switch', '--quiet', '--create', 'work');
  commit(project, { 'committed.txt': 'x' });
  project.git('switch', '--quiet', 'develop');
  commit(project, { 'newer.txt': 'x' });
  project.git('switch', '--quiet', 'work');
  project.git('merge', '--quiet', '--no-commit', '--no-ff', 'develop');
  project.write({ 'untracked.txt': 'x', 'PR-REVIEW.md': 'An earlier review.' });

  const { code, stdout } = await project.gw('run', 'full-review');
  expect([code, stdout]).toEqual([1, expect.stringContaining('Verdict: Block')]);
  expect(project.lines('.git/checked')).toEqual(['ran']);
  const [first, ...others] = ['code-reviewer', 'security-reviewer', 'qa-engineer'].map(
    (agent) => dispatches(project, agent)[0],
  );
  const taskOf = ({ last }) => /# Task[^]*?## Inputs\n\n- (.*)/.exec(last);
  expect(others.map((request) => taskOf(request)[0])).toEqual([taskOf(first)[0], taskOf(first)[0]]);
  expect(readFileSync(taskOf(first)[1], 'utf8').match(/(?<=^\+\+\+ b\/).*/gm)).toEqual([
    'committed.txt',
    'untracked.txt',
  ]);
  expect(others[1].system).toContain('not divided by 100');
  expect(project.read('PR-REVIEW.md')).toMatch(
    /Verdict: Block[^]*F1. blocker: An empty basket throws\n\ntotal.mjs:1, high confidence[^]*F2. major, unproven: It may be \\<b[^]*\| F1 .* open/,
  );
});

test('it stops past 100 files, before any check or reviewer', async () => {
  const project = await world.project({ pipeline: '', files: CONFIGURED, model: team() });
  project.write(Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`${index}.txt`, 'x'])));
  const { code, stdout } = await project.gw('run', 'full-review');
  expect([code, project.requests, stdout]).toEqual([
    1,
    [],
    expect.stringMatching(/101 files differ from main .* limit is 100/),
  ]);
});

test('failing checks block, whatever the reviewer says', async () => {
  const project = await world.project({ pipeline: '', files: CONFIGURED, model: team() });
  project.write({ 'total.mjs': 'export const total = () => 0;' });
  expect(await project.gw('run', 'review-changes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Verdict: Block\nChecks: failed'),
  });
});

test.each([
  ['a test that fails without it is fixed', EMPTY_TOTAL_FIX, 0, /Verdict: Approve\*[^]*\| fixed \| .*Confirmed/],
  [
    'a test that passes without it stays open',
    { ...EMPTY_TOTAL_FIX, 'empty.test.mjs': '' },
    1,
    /Verdict: Block[^]*\| open \| .*no test pins it/,
  ],
])('a fix with %s', async (_, files, code, report) => {
  const project = await world.project({
    pipeline: '',
    files: CONFIGURED,
    model: team({
      'qa-engineer': finds(EMPTY_TOTAL),
      implementer: builds(
        files,
        structured({ resolution: 'fixed', note: 'It starts from 0.', tests: ['empty.test.mjs'] }),
      ),
    }),
  });
  project.write(moduleOf('limit'));
  expect((await project.gw('run', 'full-review', '--var', 'resolve=true')).code).toBe(code);
  expect(project.read('PR-REVIEW.md')).toMatch(report);
  expect(project.read('total.mjs')).toContain(', 0)');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test("feature resolves a finding, and closes on the project's own checklist", async () => {
  const project = await world.project({
    pipeline: '',
    files: { ...CONFIGURED, '.claude/agents/completion-checklist.block.md': 'One tenant cannot read another.' },
    model: team({
      'security-reviewer': finds(EMPTY_TOTAL),
      implementer: (request) =>
        request.all.includes('Resolve this finding')
          ? builds(
              EMPTY_TOTAL_FIX,
              structured({ resolution: 'fixed', note: 'From 0.', tests: ['empty.test.mjs'] }),
            )(request)
          : undefined,
    }),
  });
  const { status, waivers, branch, reports } = await project.json('run', 'feature', 'Add a limit', '--headless');
  expect([status, waivers, reports[0].text]).toEqual([
    'passed',
    [],
    expect.stringContaining('1 blocker, of which 1 fixed'),
  ]);
  expect(dispatches(project, 'completion-checker')).toMatchObject([
    { system: expect.stringContaining('One tenant cannot'), all: expect.stringMatching(/pass 3/) },
  ]);
  expect(project.git('show', `${branch}:total.mjs`)).toContain(', 0)');
});

test('a review from a folder inside the project covers the whole, and a conflict that is left in a file blocks', async () => {
  const project = await world.project({
    pipeline: '',
    files: { ...CONFIGURED, 'docs/notes.txt': 'one' },
    model: team(),
  });
  project.git('switch', '--quiet', '--create', 'work');
  commit(project, { 'docs/notes.txt': 'ours', 'top.txt': 'x' });
  project.git('switch', '--quiet', 'main');
  commit(project, { 'docs/notes.txt': 'theirs' });
  project.git('switch', '--quiet', 'work');
  expect(() => project.git('merge', '--quiet', 'main')).toThrow('git merge');
  const options = { cwd: `${project.dir}/docs`, env: project.env };
  const { code, stdout } = await world.launch(process.execPath, [CLI, 'run', 'review-changes'], options).done;
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(
      /2 files differ[^]*Block\nChecks: passed.*\n- F1 blocker: docs\/notes.txt:1 A merge conflict/,
    ),
  ]);
});
