import { basename, resolve } from 'node:path';
import { forEachChild, parse, type Command, type Redirection, type SyntaxNode } from 'unbash';
import { hasFlag, readOptions } from './options.ts';

export interface SimpleCommand {
  /** What stands before it and only runs it, such as `sudo -u app`. */
  wrapper: string[];
  words: string[];
  /** The base name of the first word. */
  program: string;
  args: string[];
  /** The files of its redirects. */
  files: string[];
  /** Its here-documents and here-strings. */
  input: string[];
  cwd: string;
}

/** The folder that a shell is in, and those that `cd -` and `popd` return to. */
type Shell = { cwd: string; earlier: string[]; depth: number };
type Streams = Pick<SimpleCommand, 'files' | 'input'>;

const MAX_DEPTH = 16;
const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh']);
/** Each with its flags that take a value. */
const WRAPPERS = new Map([
  ['sudo', '-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir'],
  ['doas', '-u -C'],
  ['env', '-u -C --unset --chdir'],
  ['exec', '-a'],
  ['time', '-f -o --format --output'],
  ['nice', '-n --adjustment'],
  ['timeout', '-k -s --kill-after --signal'],
  ['stdbuf', '-i -o -e'],
  ['xargs', '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars'],
  ...['command', 'builtin', 'nohup', 'setsid'].map((name) => [name, ''] as const),
]);

/** Every simple command that a script could run. Throws if the script does not parse, or nests too deeply. */
export function simpleCommands(script: string, cwd: string, home?: string): SimpleCommand[] {
  const found: SimpleCommand[] = [];

  function visit(node: SyntaxNode, shell: Shell, piped: string[] = []): void {
    if (node.type === 'Script') {
      if (node.errors?.[0]) throw new Error(`it is not valid shell (${node.errors[0].message})`);
      if (shell.depth > MAX_DEPTH) throw new Error(`it nests scripts more than ${MAX_DEPTH} deep`);
    }
    if (node.type === 'Pipeline' && node.commands.length > 1) {
      return node.commands.forEach((each, at) => visit(each, { ...shell }, printedBy(node.commands[at - 1])));
    }
    if (node.type === 'Redirected') add([], [], streamsOf(node.redirects), shell);
    if (node.type === 'For') add([], [], { files: (node.wordlist ?? []).map(({ value }) => value), input: [] }, shell);

    const inner = node.type === 'Subshell' ? { ...shell } : shell;
    forEachChild(node, (child) => visit(child, child.type === 'Script' ? nested(inner) : inner));
    if (node.type === 'Command') run(wordsOf(node), streamsOf(node.redirects), shell, piped);
  }

  function run(all: string[], streams: Streams, shell: Shell, piped: string[] = []): void {
    const words = unwrap(all);
    const wrapper = all.slice(0, all.length - words.length);
    const [name = '', ...args] = words;
    const program = basename(name);

    if (program === 'eval') {
      add(wrapper, [name], streams, shell);
      visit(parse(args.join(' ')), nested(shell));
    } else if (SHELLS.has(program)) {
      const options = readOptions(args, '-o -O --rcfile --init-file', true);
      const inline = hasFlag(options, '-c') ? options.operands.slice(0, 1) : [];
      const readsInput = inline.length === 0 && (hasFlag(options, '-s') || (options.operands[0] ?? '-') === '-');
      const own = words.filter((word) => word !== inline[0]);
      add(wrapper, own, readsInput ? { ...streams, input: [] } : streams, shell);
      if (hasFlag(options, '-n')) return;
      for (const text of readsInput ? [...streams.input, ...piped] : inline) visit(parse(text), nested(shell));
    } else if (program === 'find') {
      const [own = [], ...executed] = splitFind(words);
      add(wrapper, own, streams, shell);
      for (const each of executed) run(each, { files: [], input: [] }, nested(shell));
    } else {
      add(wrapper, words, streams, shell);
      if (['cd', 'pushd', 'popd'].includes(program)) {
        changeFolder(shell, program === 'popd' ? '-' : (readOptions(args).operands[0] ?? '~'), home);
      }
    }
  }

  function add(wrapper: string[], words: string[], streams: Streams, shell: Shell): void {
    found.push({ wrapper, words, program: basename(words[0] ?? ''), args: words.slice(1), ...streams, cwd: shell.cwd });
  }

  visit(parse(script), { cwd, earlier: [], depth: 0 });
  return found;
}

/** Expands a leading `~`, `$HOME` or `$PWD`. */
export function expandFolder(path: string, cwd: string, home?: string): string {
  return path
    .replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, (written) => home ?? written)
    .replace(/^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/, () => cwd);
}

const nested = (shell: Shell): Shell => ({ ...shell, depth: shell.depth + 1 });

const wordsOf = ({ name, args }: Command) =>
  name ? [name, ...args].map((word) => (word.type === 'Word' ? word.value : word.text)) : [];

function streamsOf(redirects: readonly Redirection[]): Streams {
  const streams: Streams = { files: [], input: [] };
  for (const each of redirects) {
    if (each.type === 'HereDoc') streams.input.push(each.body.text);
    else if (each.target) streams[each.type === 'HereString' ? 'input' : 'files'].push(each.target.value);
  }
  return streams;
}

function printedBy(node: SyntaxNode | undefined): string[] {
  if (node?.type !== 'Command') return [];
  const [program, ...args] = wordsOf(node);
  if (program === 'echo') return [readOptions(args, '', true).operands.join(' ')];
  return program === 'cat' ? streamsOf(node.redirects).input : [];
}

function unwrap(words: string[]): string[] {
  const program = basename(words[0] ?? '');
  const valued = WRAPPERS.get(program);
  if (valued === undefined) return words;
  const options = readOptions(words.slice(1), valued, true);
  if (program === 'command' && hasFlag(options, '-v', '-V')) return words;
  const rest = options.operands.slice(program === 'timeout' ? 1 : 0);
  const start = rest.findIndex((word) => !/^\w+=/.test(word));
  return start < 0 ? words : unwrap(rest.slice(start));
}

/** The words of `find` itself, then those of each command that it executes. */
function splitFind(words: string[]): string[][] {
  const own: string[] = [];
  const parts = [own];
  let part = own;
  for (const word of words) {
    if (part !== own && (word === ';' || word === '+')) part = own;
    else part.push(word);
    if (part === own && /^-(exec|ok)(dir)?$/.test(word)) parts.push((part = []));
  }
  return parts;
}

function changeFolder(shell: Shell, written: string, home?: string): void {
  const target = expandFolder(written, shell.cwd, home);
  if (target === '-') {
    shell.cwd = shell.earlier[0] ?? shell.cwd;
    shell.earlier = shell.earlier.slice(1);
  } else {
    shell.earlier = [shell.cwd, ...shell.earlier];
    // Where a variable leads is unknown, and the folder that we know is the best guess.
    if (!/[$`]/.test(target)) shell.cwd = resolve(shell.cwd, target);
  }
}
