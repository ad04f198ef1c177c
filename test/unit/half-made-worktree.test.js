import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runScript } from '../../src/shim/script-job.ts';
import { gitIn } from '../../src/workspace/git.ts';
import { addWorktree } from '../../src/workspace/worktree.ts';
import { scratchDir, writeFiles } from '../support/scratch.js';

const root = scratchDir();
afterAll(() => rmSync(root, { recursive: true }));

test('a folder that git has forgotten is set aside, and the worktree is made', async () => {
  const [checkout, dir] = [join(root, 'checkout'), join(root, 'files/tree')];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  writeFiles(root, { 'checkout/a': 'a', 'files/tree/.git': 'gitdir: gone\n', 'files/tree/mine': 'x' });
  const git = gitIn(checkout, env);
  await git(['init', '--quiet']);
  await git(['add', '--all']);
  await git(['-c', 'user.name=Test', '-c', 'user.email=', 'commit', '--quiet', '--message', 'Start']);

  const { code } = await runScript(addWorktree({ checkout }, dir, { commit: 'HEAD' }), env, new Promise(() => {}));
  const files = readdirSync(join(root, 'files'), { recursive: true }).filter((path) => /\/(?:a|mine)$/.test(path));
  expect([code, files.sort()]).toEqual([0, [expect.stringMatching(/^tree\.left-\w+\/tree\/mine$/), 'tree/a']]);
});
