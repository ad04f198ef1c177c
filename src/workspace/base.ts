import { UsageError } from '../program/errors.ts';
import { emptyTree, type Git } from './git.ts';

/**
 * Where the work in a checkout began: the newest commit that it shares with the base branch, here or at the remote.
 * A merge that is under way counts as done, so that what it brings in is not taken for the branch's own work.
 */
export async function findBase(git: Git, base: string | undefined, remote: string) {
  const commitOf = (name: string) =>
    git.maybe(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
  const [current, merging, remoteHead] = await Promise.all([
    git.maybe(['symbolic-ref', '--quiet', '--short', 'HEAD']),
    commitOf('MERGE_HEAD'),
    git.maybe(['symbolic-ref', '--quiet', '--short', `refs/remotes/${remote}/HEAD`]),
  ]);
  for (const name of base ? [base] : [remoteHead?.slice(remote.length + 1) ?? [], 'main', 'master', 'HEAD'].flat()) {
    const [there, here] = await Promise.all([
      name === 'HEAD' ? undefined : commitOf(`refs/remotes/${remote}/${name}`),
      commitOf(name),
    ]);
    // On the base branch itself, the work is what has not been pushed.
    const isOnIt = there !== undefined && name === current;
    const tips = [there, isOnIt ? undefined : here].filter((tip) => tip !== undefined);
    const shared = await Promise.all(
      tips.map((tip) => git.maybe(['merge-base', tip, 'HEAD', ...(merging ? [merging] : [])])),
    );
    const found = shared.filter((commit) => commit !== undefined);
    if (found.length > 0)
      return {
        name: isOnIt ? `${remote}/${name}` : name,
        from: (await git(['merge-base', '--independent', ...found])).replace(/\n.*/s, ''),
      };
  }
  if (base)
    throw new UsageError(
      `There is no "${base}" here that HEAD shares history with. A shallow clone may need to fetch it.`,
    );
  return { from: await emptyTree(git), name: 'the start' };
}
