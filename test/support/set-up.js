import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { checkPipelines } from '../../src/runs/check.ts';
import { testPipelines } from '../../src/runs/testing/index.ts';

export const gitEnv = (more) => ({ PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...more });

export const gitAt = (cwd, more) => (line) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...line.split(' ')], {
    cwd,
    env: gitEnv(more),
    stdio: 'pipe',
  });

/** Every file of a project, with its text. */
export function filesOf(dir) {
  const names = readdirSync(dir, { recursive: true }).filter((name) =>
    statSync(join(dir, name), { throwIfNoEntry: false })?.isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
}

/** All that `gatewalk check` and `gatewalk test` would report. */
export async function complaintsOf(projectDir) {
  const tested = await testPipelines([], projectDir);
  return [
    ...[...checkPipelines({ projectDir }), ...tested].flatMap(({ problems }) => problems),
    ...tested.flatMap(({ cases }) => cases.flatMap(({ failures }) => failures)),
  ];
}

export const actionsOf = ({ files }) => Object.fromEntries(files.map(({ file, action }) => [file, action]));
