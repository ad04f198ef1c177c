import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn } from '../../src/workspace/git.ts';
import { mergeTrees } from '../../src/workspace/lanes.ts';
import { scratchDir, writeFiles } from '../support/scratch.js';

const dir = scratchDir();
const env = { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: '1' };
const git = (...args) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8' }).trim();
beforeAll(() => git('init', '--quiet', '--initial-branch=main'));
afterAll(() => rmSync(dir, { recursive: true }));

/** Leaves these files in the worktree too. */
function treeOf(files) {
  git('rm', '-rfq', '--ignore-unmatch', '.');
  writeFiles(dir, files);
  git('add', '--all');
  return git('write-tree');
}

const shared = (top, bottom) => `${top}\n1\n2\n3\n4\n5\n6\n7\n${bottom}\n`;
const BASE = { shared: shared('a', 'b'), old: 'old\n' };
const THEIRS = { shared: shared('a', 'B'), 'new [1]': 'new\n' };
const MERGED = { ...THEIRS, shared: shared('A', 'B') };

function merge(files) {
  const [base, theirs, ours] = [BASE, THEIRS, files].map(treeOf);
  return mergeTrees({ git: gitIn(dir, env), privateDir: join(dir, '.git') }, base, ours, theirs);
}

test.each([
  ['all of its files', MERGED, MERGED],
  ['some of them', { ...MERGED, shared: shared('A', 'b') }, MERGED],
  ["all, into files that were the item's start", THEIRS, THEIRS],
])('a merge that was cut off after writing %s is no conflict the next time', async (_, ours, merged) => {
  expect(await merge(ours)).toEqual({ tree: treeOf(merged) });
});

test('a file that both added with other contents still is', async () => {
  expect(await merge({ ...MERGED, 'new [1]': 'other\n' })).toEqual({ conflicts: ['new [1]', 'shared'] });
});
