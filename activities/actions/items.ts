import { GatewalkError } from '../../src/program/errors.ts';
import { ITEM_STAGES } from '../../src/program/program.ts';
import type { Standing } from '../../src/program/record.ts';
import { scriptJob } from '../../src/shim/script-job.ts';
import { headOf, listPaths } from '../../src/workspace/git.ts';
import { commitFor, mergeTrees } from '../../src/workspace/lanes.ts';
import { nestedWork, removeWorktree } from '../../src/workspace/removal.ts';
import { addWorktree, copyFiles, restoreWorktree } from '../../src/workspace/worktree.ts';
import { launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment, type StepContext } from '../step-context.ts';
import { PASS, trouble } from './worktree.ts';

function workspacesOf({ workspace, runWorkspace }: StepContext) {
  if (!workspace || !runWorkspace) throw new GatewalkError('Only a run with a worktree can give an item its own.');
  return { lane: workspace, run: runWorkspace };
}

export const openItem: Work<{ kind: 'open_item' }> = {
  label: () => 'git worktree for the item',
  run(step, attend) {
    const { lane, run } = workspacesOf(step);
    return launchOnce<{ commit: string; before: Standing }>(step, attend, {
      async plan() {
        const [tree, head] = await Promise.all([run.snapshot(), headOf(run.git)]);
        return { commit: await commitFor(run, tree), before: { tree, head } };
      },
      job: ({ commit }, dir) =>
        scriptJob(addWorktree(lane.repository, lane.repository.root, { commit }), dir, stepEnvironment(step)),
      async judge({ before }, exit) {
        const ending = await trouble(step.store, exit, "The item's worktree could not be made");
        if (ending) return { ending };
        await copyFiles(lane.repository, lane.repository.root);
        // A reset to before the for-each goes by this, so it is the run's standing and not the item's.
        return { ending: PASS, before, tree: await lane.snapshot() };
      },
    });
  },
};

export const mergeItem: Work<{ kind: 'merge_item' }> = {
  label: () => "merge into the run's files",
  run(step, attend) {
    const { lane, run } = workspacesOf(step);
    const base = step.call.scope.stages[ITEM_STAGES.open]?.tree ?? '';
    return launchOnce<{ ours: string; tree: string }>(step, attend, {
      async plan() {
        const [ours, theirs] = await Promise.all([run.snapshot(), lane.snapshot()]);
        const [nested, merged] = await Promise.all([
          nestedWork(lane, base, theirs),
          mergeTrees(run, base, ours, theirs),
        ]);
        if (nested.length > 0)
          throw new GatewalkError(
            `The work in ${listPaths(nested)} is in a repository of its own, and cannot be merged. It is in ${lane.git.cwd}`,
          );
        if (merged.tree) return { ours, tree: merged.tree };
        const words = `Another item has changed ${listPaths(merged.conflicts ?? [])} meanwhile, so this one's work does not fit the merged files.`;
        return { end: { ending: await outcomeOf(step.store, 'conflict', words) } };
      },
      job: ({ tree }, dir) => scriptJob(restoreWorktree(run, tree), dir, stepEnvironment(step)),
      async judge({ ours }, exit) {
        const [ending, tree] = await Promise.all([
          trouble(step.store, exit, 'The item could not be merged'),
          run.snapshot(),
        ]);
        // A worktree that stays behind is only untidy, and `clean` removes it.
        if (!ending) await removeWorktree(lane, run.git).catch(() => {});
        return { ending: ending ?? PASS, before: { tree: ours }, tree, merged: true };
      },
    });
  },
};
