import { mkdtemp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { GatewalkError } from '../../program/errors.ts';
import { listFolder } from '../../store/files.ts';
import { dropWorktree, gitIn, headOf, listPaths, treeOf } from '../../workspace/git.ts';
import { addWorktree, copyFiles } from '../../workspace/worktree.ts';
import { type Check } from './checks.ts';
import type { Session } from '../session.ts';
import { runOrThrow, type RunWorktree } from '../worktrees.ts';

const SCRATCH = 'landing-';

const MERGE = `
if [ -z "$SQUASH" ]; then
  git merge --quiet --no-edit --ff --message "$MESSAGE" "$SOURCE"
else
  git merge --quiet --squash --ff "$SOURCE"
  git diff --cached --quiet || git commit --quiet --cleanup=whitespace --message "$MESSAGE"
fi
git reset --quiet --hard
[ ! -f .gitmodules ] || git submodule update --init --recursive
`;

/** Merges and checks in a scratch worktree, so that a conflict or a failure leaves no trace. */
export async function mergeAside(
  session: Session,
  run: RunWorktree,
  {
    onto,
    source,
    squash,
    setup,
    owed,
  }: { onto: string; source: string; squash?: boolean; setup?: string; owed(tree: string): Check[] },
) {
  const { repository, store, history, branch, fork, manifest } = run;
  const scratch = await mkdtemp(join(store.workspaceDir(), SCRATCH));
  const git = gitIn(join(scratch, basename(repository.root)), history.env);
  const cwd = join(git.cwd, repository.prefix);
  try {
    await runOrThrow(session, 'git worktree', addWorktree(repository, git.cwd, { commit: onto }));
    const message = squash
      ? await history(['log', '--reverse', '--format=%B', `${fork}..${source}`])
      : `Merge branch '${branch}'`;
    const env = { SOURCE: source, SQUASH: squash ? 'yes' : '', MESSAGE: message.slice(0, 100_000) };
    await runOrThrow(session, 'The merge', { text: MERGE, cwd: git.cwd, env }).catch(async (cause: unknown) => {
      const conflicts = await git.list(['diff', '-z', '--name-only', '--diff-filter=U']);
      if (conflicts.length === 0) throw cause;
      throw new GatewalkError(
        `The run's work conflicts with your branch in ${listPaths(conflicts)}. Nothing was changed. To resolve it: git merge ${branch}`,
      );
    });
    const { commit } = await headOf(git);
    const checks = owed(await treeOf(git, commit));
    if (checks.length > 0) await copyFiles(repository, git.cwd);
    if (checks.length > 0 && setup) {
      session.notify('The merged files have not been checked yet. Setting up a copy of them…');
      await runOrThrow(session, 'Nothing was landed: the set-up command', { text: setup, cwd });
    }
    for (const { name, script } of checks) {
      session.notify(`Running "${name}" on the merged files…`);
      const moved = Object.entries(script.env ?? {}).map(
        ([key, value]) => [key, value?.replaceAll(repository.root, git.cwd)] as const,
      );
      const given = { GATEWALK_ARTIFACT_DIR: manifest.artifactDir, ...Object.fromEntries(moved) };
      await runOrThrow(session, `Nothing was landed: on the merged files, "${name}"`, {
        text: script.text,
        cwd,
        env: given,
      });
    }
    return { commit, checked: checks.map(({ name }) => name) };
  } finally {
    await removeScratch(run, scratch);
  }
}

async function removeScratch({ history, repository }: RunWorktree, scratch: string) {
  await rm(scratch, { recursive: true, force: true });
  await dropWorktree(history, join(scratch, basename(repository.root))).catch(() => {});
}

/** Those of a `land` that was killed. */
export async function removeScratches(run: RunWorktree) {
  const dir = run.store.workspaceDir();
  for (const name of await listFolder(dir)) if (name.startsWith(SCRATCH)) await removeScratch(run, join(dir, name));
}
