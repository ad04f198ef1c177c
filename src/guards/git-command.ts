import { readOptions, valuesOf, type Options } from './options.ts';
import type { SimpleCommand } from './shell.ts';

export interface GitCommand extends Options {
  subcommand: string;
  /** What `-c` sets, as `key=value`. */
  settings: string[];
  /** Where `-C` leads, one after the other. */
  folders: string[];
}

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env';
const ALWAYS_VALUED = '--message --file --author --date --grep --exclude --depth --upload-pack';
const VALUED = new Map([
  ['commit', '-m -F -C -c -t --trailer'],
  ['merge', '-m -F -s -X'],
  ['tag', '-m -F'],
  ['stash', '-m'],
  ['checkout', '-b -B'],
  ['switch', '-c -C'],
  ['clean', '-e'],
  ['log', '-S -G'],
  ['diff', '-S -G'],
  ['grep', '-e -f -A -B -C -m'],
  ['push', '-o --push-option --repo'],
  ['pull', '-s -X'],
  ['fetch', '-j -o'],
  ['clone', '-b -o -c -j --branch --origin --config --filter --reference'],
]);

export function gitCommand({ program, args }: SimpleCommand): GitCommand | undefined {
  if (program !== 'git') return undefined;
  const global = readOptions(args, GLOBAL_VALUED, true);
  const [subcommand = '', ...rest] = global.operands;
  // These two take a value only when it is attached: `-uno` holds no `-n`.
  const own = subcommand === 'commit' ? rest.map((arg) => arg.replace(/^-([uS]).+/, '-$1')) : rest;
  return {
    subcommand,
    settings: valuesOf(global, '-c', '--config-env'),
    folders: valuesOf(global, '-C'),
    ...readOptions(own, `${ALWAYS_VALUED} ${VALUED.get(subcommand) ?? ''}`),
  };
}
