import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { orNothing } from '../../program/or-nothing.ts';
import { readText } from '../../store/read-text.ts';

/** What one language's files suggest. `false` stands for a command that the project does not have. */
export interface Guess {
  checks: Record<string, string | false | undefined>;
  setup?: string | false;
  /** What puts the project's tools on the path of a command that follows it. */
  prefix?: string;
}

export type Project = ReturnType<typeof openProject>;

const textOf = (path: string) => orNothing(() => readText(path))?.replaceAll('\r\n', '\n') ?? '';

function ignoreRules(dir: string): string[] {
  const isTop = existsSync(join(dir, '.git')) || dirname(dir) === dir;
  const lines = textOf(join(dir, '.gitignore')).split('\n');
  return [...(isTop ? [] : ignoreRules(dirname(dir))), ...lines.map((line) => line.trim())];
}

export function openProject(projectDir: string) {
  const dir = resolve(projectDir);
  const rules = ignoreRules(dir).flatMap((line) => {
    const glob = line.replace(/^!?(?:\*\*)?\/?|\/\**$/g, '');
    return glob && !line.startsWith('#') ? [{ glob, ignores: !line.startsWith('!') }] : [];
  });
  const has = (...names: string[]) => names.some((name) => existsSync(join(dir, name)));
  /** For a name at the root. */
  const ignores = (name: string) =>
    rules.findLast(({ glob }) => orNothing(() => picomatch.isMatch(name, glob, { dot: true })))?.ignores ?? false;
  return {
    has,
    ignores,
    /** Whether a fresh worktree has one of these too. Many libraries ignore their lock file. */
    keeps: (...names: string[]) => names.some((name) => has(name) && !ignores(name)),
    text: (name: string) => textOf(join(dir, name)),
    list: (folder: string, pattern: RegExp) =>
      (orNothing(() => readdirSync(join(dir, folder))) ?? [])
        .filter((name) => pattern.test(name))
        .toSorted()
        .map((name) => join(folder, name)),
  };
}
