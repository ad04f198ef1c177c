import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { digestOf } from '../store/digest.ts';
import { createOnce, readJson } from '../store/files.ts';
import { ignoredPaths } from './git.ts';
import { REGENERATED } from './inspect.ts';
import type { Workspace } from './workspace.ts';

const MAX_IGNORED_FILES = 20_000;

type Said = { stdout: string; output: string };

/** What a run remembers of a check that passed on a tree and left it as it was. Stages and guards share it. */
export function passedCheck(workspace: Workspace, script: string, tree: string) {
  async function memo() {
    const ignored = await stampOfIgnored(workspace);
    return ignored === undefined
      ? undefined
      : join(workspace.privateDir, 'checks', digestOf(`${tree}\n${ignored}\n${script}`));
  }
  return {
    recall: () => memo().then((path) => (path ? readJson<Said>(path) : undefined)),
    remember: ({ stdout, output }: Said) =>
      memo().then((path) => path !== undefined && createOnce(path, JSON.stringify({ stdout, output }))),
  };
}

/** Notes that a check has changed the files, and says whether it had made those that it found too. It then always will. */
export async function changesAgain({ privateDir }: Workspace, script: string, from: string, to: string) {
  const mark = (tree: string) => join(privateDir, 'checks', `left-${digestOf(`${tree}\n${script}`)}`);
  await createOnce(mark(to), '');
  return existsSync(mark(from));
}

/** A check may read a build that no tree holds. Of `node_modules` and the like, only the folder's own time is taken. */
async function stampOfIgnored({ git, repository }: Workspace): Promise<string | undefined> {
  const paths = await ignoredPaths(git);
  const stamps: string[] = [];
  for (const path of paths) {
    const plain = path.replace(/\/$/, '');
    const stats = lstatSync(join(git.cwd, plain), { throwIfNoEntry: false });
    if (!stats || (repository.uncaptured.includes(plain) && !repository.copied.includes(plain))) continue;
    const isOpened = stats.isDirectory() && !REGENERATED.includes(basename(plain));
    if (isOpened)
      paths.push(
        ...readdirSync(join(git.cwd, plain))
          .slice(0, MAX_IGNORED_FILES)
          .map((name) => `${plain}/${name}`),
      );
    else stamps.push(`${plain} ${stats.size} ${stats.mtimeMs}`);
    if (paths.length > MAX_IGNORED_FILES) return undefined;
  }
  return stamps.join('\n');
}
