import { GatewalkError } from '../../src/program/errors.ts';
import { branchOf, headOf } from '../../src/workspace/git.ts';
import type { StepContext } from '../step-context.ts';

/** The workspace of a run that may commit, with where it started. */
export function committable({ workspace }: StepContext) {
  const start = workspace?.repository.start;
  if (!workspace || !start) throw new GatewalkError('This run did not start as one that commits. Start a new run.');
  return { workspace, start };
}

/** The workspace as it is now, provided that it is still on the run's branch. */
export async function ownBranch(step: StepContext) {
  const { workspace, start } = committable(step);
  const [tree, head] = await Promise.all([workspace.snapshot(), headOf(workspace.git)]);
  if (branchOf(head) !== start.branch) {
    throw new GatewalkError(
      `The run started on ${start.branch ?? 'a detached HEAD'}, and ${workspace.git.cwd} has left it. Switch back.`,
    );
  }
  return { tree, head };
}
