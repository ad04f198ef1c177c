import { cp, mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RuntimeName } from '../program/specs.ts';
import { libraryPath } from '../store/package.ts';
import { gitIn } from '../workspace/git.ts';
import type { RunRequest } from './request.ts';

const TASK =
  'median() in median.mjs gives wrong answers. Fix it so that the tests pass, and leave the tests as they are.';

/** Makes a scratch repository with a real bug and a failing test, and gives the run that fixes it. */
export async function prepareDemo(runtime: RuntimeName): Promise<RunRequest & { projectDir: string }> {
  const projectDir = join(await realpath(await mkdtemp(join(tmpdir(), 'gatewalk-'))), 'demo');
  await cp(libraryPath('demo', 'project'), projectDir, { recursive: true });
  // The user's own git settings could ask for a signature or run hooks.
  const git = gitIn(projectDir, { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' });
  await git(['init', '--quiet']);
  await git(['add', '--all']);
  await git(['-c', 'user.name=Gatewalk', '-c', 'user.email=', 'commit', '--quiet', '--message', 'Add median']);
  return {
    pipeline: libraryPath('pipelines', 'fix.yaml'),
    projectDir,
    variables: { task: TASK },
    ...(runtime === 'scripted' ? { scenario: libraryPath('demo', 'scenario.yaml') } : { runtime }),
  };
}
