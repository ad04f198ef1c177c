import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn } from '../../src/workspace/git.ts';
import { scratchDir, writeFiles } from '../support/scratch.js';

const dir = scratchDir();
afterAll(() => rmSync(dir, { recursive: true }));

test('a git that is killed is run again', async () => {
  writeFiles(dir, { git: '#!/bin/sh\n[ -e tried ] && echo yes && exit\n: > tried; kill -9 $$\n' });
  chmodSync(join(dir, 'git'), 0o755);
  expect(await gitIn(dir, { PATH: dir }).maybe(['status'])).toBe('yes');
});
