import { basename, join } from 'node:path';
import { filesRef } from '../../fleet/remote.ts';
import { GatewalkError } from '../../program/errors.ts';
import { MAIN_SPACE, WITHHELD } from '../../program/fleet.ts';
import type { Repository } from '../../program/site.ts';
import type { RunContext } from '../../program/specs.ts';
import type { Program } from '../../program/program.ts';
import type { RunState } from '../../program/state.ts';
import { isAncestor, tipOf } from '../../workspace/git.ts';
import { findCheckout, untrackedFiles } from '../../workspace/inspect.ts';
import { refsOf } from '../../workspace/workspace.ts';
import type { Session } from '../session.ts';

/** Puts the branch and the snapshots of a fleet's run into the checkout that the user is in, and gives that as the run's repository. */
export async function bringHere({ store: all, fleet, env }: Session, id: string, state: RunState): Promise<Repository> {
  const store = all.run(id);
  await store.refresh('files');
  const { repository } = (await store.manifest()).site;
  const { fork, branch } = repository?.start ?? {};
  const { head, withheld } = state.workspace.spaces?.[MAIN_SPACE]?.footing ?? {};
  if (withheld) throw new GatewalkError(WITHHELD);
  const checkout = await findCheckout(process.cwd(), env);
  if (!fleet || !repository || !head)
    throw new GatewalkError(`Run ${id} is a fleet's. Set GATEWALK_REMOTE to land it.`);
  if (!checkout) throw new GatewalkError("Land a fleet's run from inside a checkout of its project.");
  const { git } = checkout;
  await git([
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-write-fetch-head',
    '--',
    fleet.remote.dir,
    `+${filesRef(id, '*')}:${refsOf(id)}/fleet/*`,
  ]);
  if ((await git.maybe(['merge-base', 'HEAD', fork ?? ''])) === undefined)
    throw new GatewalkError(`Run ${id} shares no history with ${git.cwd}. Land it in a checkout of its own project.`);
  const tip = await tipOf(git, branch ?? id);
  if (!tip) await git(['branch', '--no-track', '--', branch ?? id, head]);
  else if (!(await isAncestor(git, head, tip)))
    throw new GatewalkError(`You have a branch ${branch} that lacks the run's work. Rename or delete it.`);

  const { project } = await store.get<RunContext>((await store.get<Program>(state.program)).context);
  const copied = await untrackedFiles({ git, prefix: repository.prefix }, project.copy);
  const root = join(store.workspaceDir(), 'landing', 'files', basename(repository.root));
  return { ...repository, checkout: git.cwd, root, copied, uncaptured: copied };
}
