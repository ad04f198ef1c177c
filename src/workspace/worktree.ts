import { cp, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Repository, Script } from '../program/site.ts';
import { ifMissing } from '../store/files.ts';
import { privateIndex } from './capture.ts';
import type { Workspace } from './workspace.ts';

/** Worktrees that are added at the same moment trip over each other's files in the repository, hence the tries. */
const ADD_WORKTREE = `
persist() {
  tries=0
  until "$@"; do
    tries=$((tries + 1))
    [ $tries -lt 5 ] || return 1
    sleep 0.$((tries + $$ % 5))
  done
}
add() {
  git worktree remove --force --force "$DIR" 2>/dev/null || true
  # A git that was killed can leave a folder that it no longer knows, and will neither remove nor reuse.
  [ ! -e "$DIR" ] || mv "$DIR" "$(mktemp -d "$DIR.left-XXXXXX")"
  git worktree add --quiet $DETACH "$DIR" "$START"
}
persist add
[ ! -f "$DIR/.gitmodules" ] || persist git -C "$DIR" submodule update --init --recursive
`;

/** Makes a worktree on a branch, or detached at a commit. It replaces one that a crash left half-made. */
export function addWorktree(
  { checkout }: Repository,
  dir: string,
  start: { branch: string } | { commit: string },
): Script {
  const env = 'branch' in start ? { START: start.branch, DETACH: '' } : { START: start.commit, DETACH: '--detach' };
  return { text: ADD_WORKTREE, cwd: checkout, env: { DIR: dir, ...env } };
}

export async function copyFiles({ checkout, copied }: Repository, dir: string) {
  // Claude Code keeps whole checkouts of its own there.
  const filter = (source: string) => !source.endsWith('/.claude/worktrees');
  for (const path of copied) {
    const source = await realpath(join(checkout, path)).catch(ifMissing);
    if (source) await cp(source, join(dir, path), { recursive: true, verbatimSymlinks: true, filter });
  }
}

/** Returns a worktree's files to a tree, and its branch to a commit. Take a snapshot first: that says what to remove. */
export function restoreWorktree({ repository, privateDir }: Workspace, tree: string, commit = 'HEAD'): Script {
  const text = `
cp -p "$INDEX" "$INDEX.$$"
GIT_INDEX_FILE="$INDEX.$$" git read-tree --reset -u "$TREE"
mv "$INDEX.$$" "$INDEX"
git reset --quiet "$COMMIT"
`;
  return { text, cwd: repository.root, env: { INDEX: privateIndex(privateDir), TREE: tree, COMMIT: commit } };
}
