import { GatewalkError } from '../../program/errors.ts';
import { type Program } from '../../program/program.ts';
import type { RunContext } from '../../program/specs.ts';
import { branchOf, type Git, headOf, isAncestor, treeOf } from '../../workspace/git.ts';
import { findCheckout, settledHead } from '../../workspace/inspect.ts';
import { describeSecrets, scanChanges } from '../../workspace/secret-scan.ts';
import { closedState } from '../control.ts';
import { bringHere } from './from-fleet.ts';
import { checksOf } from './checks.ts';
import { mergeAside } from './merge.ts';
import { sourceOf } from './source.ts';
import type { Session } from '../session.ts';
import { requireExecution } from '../view.ts';
import { worktreeOf, type RunWorktree } from '../worktrees.ts';

export interface Landing {
  id: string;
  branch: string;
  onto: string;
  commit: string;
  /** False if there was nothing new to bring. */
  landed: boolean;
  /** The checks that the merged tree was put to. */
  checked: string[];
}

/** Brings a passed run's work onto the user's current branch. Their checkout changes only by a fast-forward, at the very end. */
export async function landRun(session: Session, id: string, { squash }: { squash?: boolean }): Promise<Landing> {
  const { site, fleet } = await session.store.run(id).manifest();
  const inPlace = new GatewalkError(
    `Run ${id} worked in place, so its changes are already in the folder that it ran in.`,
  );
  if (site.kind === 'in_place') throw inPlace;
  const execution = await requireExecution(session, id);
  const { status, waivers } = execution.summary;
  if (status !== 'passed')
    throw new GatewalkError(
      `Run ${id} is ${status}, and only a passed run can land. See its work with: gatewalk diff ${id}`,
    );
  const state = await closedState(session, execution);
  const run = await worktreeOf(session, id, fleet?.pool ? await bringHere(session, id, state) : undefined);
  if (!run) throw inPlace;
  const program = await run.store.get<Program>(state.program);
  const context = await run.store.get<RunContext>(program.context);
  const git = await targetOf(session, run);
  const head = await settledHead(git);

  const checks = await checksOf(session, run, program, state, context);
  const source = await sourceOf(session, run, { state, program, context, waivers, checks });
  const landing = {
    id,
    branch: run.branch,
    onto: branchOf(head) ?? 'HEAD',
    commit: head.commit,
    landed: false,
    checked: [],
  };
  const earlier = (await run.store.recordReader()())
    .filter((entry) => entry.type === 'landed')
    .filter((entry) => entry.source === source);
  for (const commit of [source, ...earlier.map((entry) => entry.commit)])
    if (await isAncestor(git, commit, head.commit)) return landing;
  const secrets = await scanChanges(git, run.fork, source);
  if (secrets.length > 0) throw new GatewalkError(describeSecrets(secrets));

  const owed = (tree: string) => checks.filter(({ passed }) => passed !== tree);
  const isDirect =
    !squash && (await isAncestor(git, head.commit, source)) && owed(await treeOf(git, source)).length === 0;
  const { commit, checked } = isDirect
    ? { commit: source, checked: [] }
    : await mergeAside(session, run, { onto: head.commit, source, squash, setup: context.project.setup, owed });
  if (checks.length === 0 && !isDirect) session.notify('The merged files were not checked: there is no check to run.');
  if ((await headOf(git)).ref !== head.ref)
    throw new GatewalkError('You switched branches meanwhile, so nothing was landed.');
  await git(['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', commit]);
  await run.store.append({ type: 'landed', commit, source });
  await run.store.share();
  return { ...landing, commit, landed: commit !== head.commit, checked };
}

/** The checkout that the user is in, if it is of the run's repository, and otherwise the one that the run came from. */
async function targetOf({ env, home }: Session, { history }: RunWorktree): Promise<Git> {
  const here = (await findCheckout(process.cwd(), env).catch(() => undefined))?.git;
  const commonDir = (git: Git) => git(['rev-parse', '--path-format=absolute', '--git-common-dir']);
  const isOurs = here && !here.cwd.startsWith(`${home.dir}/`) && (await commonDir(here)) === (await commonDir(history));
  return isOurs ? here : history;
}
