import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import picomatch from 'picomatch';
import { orNothing } from '../program/or-nothing.ts';
import { gitCommand } from './git-command.ts';
import { hasFlag, readOptions, type Options } from './options.ts';
import { pathFrom } from './paths.ts';
import { expandFolder, type SimpleCommand } from './shell.ts';

const MAX_PATH = 4096;
const MAX_ALTERNATIVES = 64;
const OPENS_NOTHING = new Set(['echo', 'printf', 'ls', 'stat', 'test', '[', 'export', 'local', 'basename', 'dirname']);
const TEXT_VALUED = '--exclude --exclude-dir --ignore --ignore-pattern --message --grep --title --body --regexp';
const GREP_VALUED = '-e -f -A -B -C -m --file --include --max-count --context';
/** Programs whose first operand is a pattern or a script, each with its flags that take a value. */
const SEARCHERS = new Map([
  ['rg', `${GREP_VALUED} -g -t -T -r --glob --type`],
  ['sed', '-e -f --expression --file'],
  ['awk', '-f -F -v'],
  ['jq', '-f'],
  ...['grep', 'egrep', 'fgrep'].map((name) => [name, GREP_VALUED] as const),
]);

/** The absolute paths that a command's redirects and arguments may name. */
export function pathsNamedBy(command: SimpleCommand, home?: string): string[] {
  const from = (folder: string, word: string) => pathFrom(folder, expandFolder(word, command.cwd, home));
  const cwd = (gitCommand(command)?.folders ?? []).reduce(from, command.cwd);
  const named = argumentsOf(command)
    .filter((word) => word.length < MAX_PATH && !/^!|^:[!^(]|^\w+:\/\//.test(word))
    .flatMap((word) => [word, word.replace(/^([\w.-]+=)?@?/, '')])
    // A word like `secrets`, or a sentence, is a path only if there is such a file.
    .filter((word) => looksLikePath(word) || existsSync(from(cwd, word)));
  return [
    ...new Set([...command.files.map((file) => from(command.cwd, file)), ...named.map((w) => from(cwd, w))]),
  ].flatMap((path) => [...spelledBy(path), ...matchesOnDisk(path)]);
}

/** The paths that a glob spells out, whether or not they exist: `.env*` gives `.env`. */
export function spelledBy(glob: string): string[] {
  let paths = [glob];
  const braces = /(?<!\$)\{([^{}]*,[^{}]*)\}/;
  while (paths.length < MAX_ALTERNATIVES && paths.some((path) => braces.test(path))) {
    paths = paths.flatMap((path) => {
      const choices = braces.exec(path)?.[1]?.split(',') ?? [''];
      return choices.map((choice) => path.replace(braces, () => choice));
    });
  }
  // A name that is all wildcard stays, so that `a/*/b` does not become `a/b`.
  return paths.map((path) => path.replace(/[^/]+/g, (name) => (/\w/.test(name) ? name.replaceAll('*', '') : name)));
}

const looksLikePath = (word: string) =>
  /\s/.test(word) ? word.includes('/') && /^[\w ./~$-]+$/.test(word) : /[./*]/.test(word);

/** A bare `*` is left alone: like `.`, it names nothing in particular. */
function matchesOnDisk(path: string): string[] {
  const glob = basename(path);
  if (!/[*?[]/.test(glob) || !/\w/.test(glob)) return [];
  const matches = picomatch(glob, { nonegate: true, noextglob: true });
  const names = orNothing(() => readdirSync(dirname(path))) ?? [];
  return names.filter((name) => matches(name)).map((name) => `${dirname(path)}/${name}`);
}

function argumentsOf(command: SimpleCommand): string[] {
  const { program, args } = command;
  if (OPENS_NOTHING.has(program)) return [];
  if (program === 'find') {
    const skips = (at: number) => ['!', '-not'].includes(args[at - 2] ?? '') || args.includes('-prune', at);
    return args.filter((_, at) => !(/^-i?(name|path)$/.test(args[at - 1] ?? '') && skips(at)));
  }
  const git = gitCommand(command);
  if (git?.subcommand === 'check-ignore') return [];
  if (git) {
    const words = withoutText(git, git.subcommand === 'grep', '-m -e -S -G -b -B -c --author --trailer');
    // `HEAD:.env` names a file too.
    return words.map((word) => word.replace(/^[\w~^@{}./-]*:(?![!^(]|\/\/)/, ''));
  }
  const valued = SEARCHERS.get(program);
  const options = readOptions(args, `${TEXT_VALUED} ${valued ?? ''}`);
  return withoutText(options, valued !== undefined, '-e -r --expression');
}

function withoutText(options: Options, searches: boolean, textFlags: string): string[] {
  const text = `${TEXT_VALUED} ${textFlags}`.split(' ');
  const values = options.flags.flatMap(({ name, value }) => (value && !text.includes(name) ? [value] : []));
  const patternFirst = searches && !hasFlag(options, '-e', '-f', '--regexp', '--expression', '--files');
  return [...values, ...options.operands.slice(patternFirst ? 1 : 0)];
}
