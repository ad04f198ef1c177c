import picomatch from 'picomatch';
import { basename } from 'node:path';
import type { ToolPolicy } from '../program/guards.ts';
import { gitCommand } from './git-command.ts';
import { hasFlag, readOptions } from './options.ts';
import type { SimpleCommand } from './shell.ts';

/** Looking for a forbidden statement is not running it. */
const SEARCHERS = ['grep', 'egrep', 'rg', 'ag'];

/** The built-in rules and the project's `denyCommands`, both of which `allowCommands` can lift. */
export function commandRefusal(policy: ToolPolicy, command: SimpleCommand): string | undefined {
  const { wrapper, words, input } = command;
  const isAllowed = (given: string[]) => policy.allowCommands.some((allowed) => matchesWhole(allowed, given));
  if (isAllowed([...wrapper, ...words])) return undefined;
  // Allowing a command does not allow the `sudo` before it.
  if (isAllowed(words)) return deniedByProject(policy, wrapper, []);
  return destructive(command) ?? deniedByProject(policy, [...wrapper, ...words], input, command.program);
}

export function boundaryRefusal(command: SimpleCommand): string | undefined {
  const refused = (what: string) =>
    `\`${what}\` is refused: only the pipeline commits and publishes. Leave your changes in the working tree.`;
  if (command.program === 'gh') {
    const options = readOptions(command.args, '-R --repo');
    const action = options.operands.slice(0, 2).join(' ');
    return /^pr (create|new|merge)$/.test(action) && !hasFlag(options, '--help') ? refused(`gh ${action}`) : undefined;
  }

  const git = gitCommand(command);
  if (!git || hasFlag(git, '--help', '-h', '--dry-run')) return undefined;
  const { subcommand } = git;
  if (subcommand === 'stash' && !['list', 'show'].includes(git.operands[0] ?? '')) {
    return "`git stash` is refused: the stash is shared with the user's checkout. Use `git diff` or `git show HEAD:<path>` to see the earlier code.";
  }
  if (subcommand === 'switch' || (subcommand === 'checkout' && hasFlag(git, '-b', '-B', '--orphan', '--detach'))) {
    return 'Changing branches is refused: the pipeline commits to the branch that you are on.';
  }
  const commitsNothing =
    hasFlag(git, '--no-commit', '--abort', '--quit') ||
    (['cherry-pick', 'revert'].includes(subcommand) && hasFlag(git, '-n'));
  const crosses =
    ['commit', 'push'].includes(subcommand) ||
    (['merge', 'rebase', 'cherry-pick', 'revert', 'am', 'pull'].includes(subcommand) && !commitsNothing);
  return crosses ? refused(`git ${subcommand}`) : undefined;
}

function destructive(command: SimpleCommand): string | undefined {
  if (command.program === 'rm') {
    const options = readOptions(command.args);
    if (hasFlag(options, '-r', '-R', '--recursive') && hasFlag(options, '-f', '--force')) {
      return 'Recursive forced removal (`rm -rf`) is refused. Remove the files by name, or use `rm -r` without `-f`.';
    }
  }

  const git = gitCommand(command);
  if (!git) return undefined;
  const forces = hasFlag(git, '-f', '--force-with-lease', '--mirror') || git.operands.some((each) => each[0] === '+');
  if (git.subcommand === 'push' && (forces || hasFlag(git, '--force'))) {
    return "A forced push is refused, as it can discard other people's commits. Add a new commit instead of rewriting history.";
  }
  if (git.subcommand === 'reset' && hasFlag(git, '--hard')) {
    return '`git reset --hard` is refused, as it discards uncommitted work. Undo your own changes with `git restore <path>`.';
  }
  const skipsHooks =
    hasFlag(git, '--no-verify') ||
    (git.subcommand === 'commit' && hasFlag(git, '-n')) ||
    git.settings.some((setting) => /^core\.hookspath=/i.test(setting));
  return skipsHooks
    ? "Skipping git's hooks (`--no-verify`, `commit -n`, `core.hooksPath`) is refused. Fix what the hooks report."
    : undefined;
}

function deniedByProject(policy: ToolPolicy, words: string[], input: string[], program?: string): string | undefined {
  const names = [basename(words[0] ?? ''), program];
  const has = (wanted: string) =>
    names.includes(wanted) || words.some((word) => word === wanted || word.startsWith(`${wanted}=`));
  const rule = policy.denyCommands.find((each) =>
    'words' in each
      ? each.words.every(has)
      : !SEARCHERS.includes(program ?? '') &&
        [words.join(' '), ...input].some((text) => new RegExp(each.pattern, 'i').test(text)),
  );
  if (!rule) return undefined;
  const what = 'words' in rule ? `with \`${rule.words.join(' ')}\`` : `that match /${rule.pattern}/`;
  return `This project refuses commands ${what}. ${rule.reason ?? 'Do without it, or report that it is needed.'}`;
}

function matchesWhole(allowed: string[], words: string[]): boolean {
  const asPath = (word = '') => word.replace(/^\.\/(?=[^/])|(?<=[^/])\/$/g, '');
  const matches = (glob: string, word: string) =>
    glob === word || (glob !== '' && picomatch.isMatch(word, glob, { dot: true, nonegate: true }));
  return allowed.length === words.length && allowed.every((glob, at) => matches(asPath(glob), asPath(words[at])));
}
