import { finalResults } from '../../../workflows/interpreter/live-steps.ts';
import { GatewalkError } from '../../program/errors.ts';
import { stagesOf, type Program } from '../../program/program.ts';
import type { RunContext } from '../../program/specs.ts';
import type { RunState } from '../../program/state.ts';
import { commitMessage, commitScript, confirmCommit, objectionTo } from '../../workspace/commit.ts';
import { changedPaths, headOf, listPaths, tipOf, treeOf } from '../../workspace/git.ts';
import { type Check } from './checks.ts';
import type { Session } from '../session.ts';
import { reviveWorktree, runOrThrow, type RunWorktree } from '../worktrees.ts';

/** The commit to land. A pipeline with no commit stage leaves its work uncommitted, so that is committed first. */
export async function sourceOf(
  session: Session,
  run: RunWorktree,
  facts: { state: RunState; program: Program; context: RunContext; waivers: string[]; checks: Check[] },
) {
  const { state, program, context, waivers, checks } = facts;
  const { workspace, history, branch, id } = run;
  if (!context.ships.commit || !(await tipOf(history, branch))) {
    await reviveWorktree(session, run, program, state.workspace.tree ?? run.fork);
  }
  const tip = await history(['rev-parse', `refs/heads/${branch}`]);
  const tree = run.exists() ? await workspace.snapshot() : undefined;
  const loose = tree ? await workspace.changes(await treeOf(history, tip), tree) : [];
  const edited = await changedPaths(
    history,
    lastPassed(state, context, program) ?? tip,
    (context.ships.commit ? undefined : tree) ?? tip,
  );
  if (edited.length > 0) {
    const what = `${listPaths(edited, 5)} changed after the run passed`;
    if (checks.length === 0)
      throw new GatewalkError(
        `${what}, and there is no check to put that to. Commit and merge ${branch} yourself, or put it back.`,
      );
    session.notify(`${what}.`);
  }
  if (!tree || loose.length === 0) return tip;
  if (context.ships.commit) {
    session.notify(`The run did not commit its changes to ${listPaths(loose, 5)}. They stay in ${workspace.git.cwd}`);
    return tip;
  }
  const [head, objection] = await Promise.all([headOf(workspace.git), objectionTo(workspace.git, tip, tree)]);
  if (objection) throw new GatewalkError(objection);
  const message = commitMessage(context.variables.task ?? program.name, context.project.commit, id, waivers);
  const failure = await runOrThrow(session, 'git commit', commitScript(workspace, tree, message)).catch(
    (error: unknown) => error,
  );
  const { commit, altered } = await confirmCommit(workspace, head, tree);
  if (commit) return commit;
  throw (
    failure ??
    new GatewalkError(
      `A git hook changed ${listPaths(altered)}. Land again to commit and check the files as they are now.`,
    )
  );
}

/** The tree that the run stands behind: the last that it committed or, with no commit stage, the one that it ended on. */
function lastPassed(state: RunState, { ships }: RunContext, program: Program) {
  const results = finalResults(program, state);
  const shipped = stagesOf(program)
    .filter(({ node }) => node.kind === 'action')
    .map(({ name }) => results.get(name));
  return ships.commit
    ? shipped.findLast((result) => result?.status === 'passed' && result.tree)?.tree
    : state.workspace.tree;
}
