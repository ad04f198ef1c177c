import { messageOf } from '../program/errors.ts';
import type { Footing } from '../program/fleet.ts';
import type { RunStore } from '../store/store.ts';
import { headOf } from '../workspace/git.ts';
import { ENGINE_IDENTITY } from '../workspace/lanes.ts';
import { scanChanges } from '../workspace/secret-scan.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { filesRef, type Remote } from './remote.ts';

interface Sharing {
  remote: Remote;
  store: RunStore;
  workspace: Workspace;
  /** Names the chain of snapshots that this holder pushes. */
  chain: string;
  fence: number;
  /** The space's footing before the step. */
  last?: Footing;
  /** The tree that the step found, which a reset may return to. */
  before?: string;
}

const remark = async (store: RunStore, text: string) => store.append({ type: 'remark', text: await store.put(text) });

/** Pushes a space's files as they are now, unless they seem to hold a secret. */
export async function shareFooting({
  remote,
  store,
  workspace,
  chain,
  fence,
  last,
  before,
}: Sharing): Promise<Footing> {
  const { git, run, repository } = workspace;
  const order: Footing['order'] = [fence, Date.now()];
  const [tree, { commit: head }] = await Promise.all([workspace.recentSnapshot(), headOf(git)]);
  const footing = { tree, head, order, published: last?.published };
  const shared = last?.withheld ? undefined : last;
  const trees = [...new Set([before ?? tree, tree])].filter((each) => each !== shared?.tree);
  if (trees.length === 0 && head === shared?.head) return footing;

  const clean = shared?.tree ?? repository.start?.fork ?? head;
  const secretsIn = (object: string) => scanChanges(git, clean, object);
  const [secret] = [...(await secretsIn(tree)), ...(head === shared?.head ? [] : await secretsIn(head))];
  if (secret) {
    if (!last?.withheld)
      await remark(
        store,
        `${secret.path}:${secret.line} looks like a secret (${secret.kind}). While it is there, the files stay on this worker, and the run cannot move.`,
      );
    return { ...footing, withheld: true };
  }
  const ref = filesRef(run, chain);
  let commit = await git.maybe(['rev-parse', '--verify', '--quiet', ref]);
  for (const each of trees.length > 0 ? trees : [tree]) {
    if (each !== tree && (await secretsIn(each)).length > 0) continue;
    const parents = [...new Set([commit ?? head, head])].flatMap((parent) => ['-p', parent]);
    commit = await git(
      ['commit-tree', '--no-gpg-sign', ...parents, '-m', `A snapshot of run ${run}`, each],
      ENGINE_IDENTITY,
    );
  }
  // Kept first, so that the next push follows this one even if its reply is lost.
  await git(['update-ref', ref, commit ?? head]);
  await remote.push(git, commit ?? head, ref);
  return footing;
}

/** Moves the run's branch at the remote, if it is still where the run last put it. Says where it now is. */
export async function publishBranch(
  { remote, store, workspace }: Pick<Sharing, 'remote' | 'store' | 'workspace'>,
  footing: Footing,
) {
  const { branch, fork } = workspace.repository.start ?? {};
  const { head, published, withheld } = footing;
  if (!branch || withheld || head === (published ?? fork)) return published;
  const ref = `refs/heads/${branch}`;
  try {
    await remote.push(workspace.git, head, ref, `--force-with-lease=${ref}:${published ?? ''}`);
    return head;
  } catch (error) {
    await remark(
      store,
      `The branch ${branch} could not be published. "gatewalk land" still works. ${messageOf(error)}`,
    );
    return published;
  }
}
