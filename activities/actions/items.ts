import { GatewalkError } from '../../src/program/errors.ts';
import { ITEM_STAGES } from '../../src/program/program.ts';
import type { Standing, StepEnd } from '../../src/program/record.ts';
import type { StepData } from '../../src/program/specs.ts';
import { scriptJob } from '../../src/shim/script-job.ts';
import { headOf, listPaths } from '../../src/workspace/git.ts';
import { commitFor, mergeTrees } from '../../src/workspace/lanes.ts';
import { nestedWork, removeWorktree } from '../../src/workspace/removal.ts';
import type { Workspace } from '../../src/workspace/workspace.ts';
import { addWorktree, copyFiles, restoreWorktree } from '../../src/workspace/worktree.ts';
import { launchOnce, type Work } from '../process-step.ts';
import { stepEnvironment, type StepContext } from '../step-context.ts';
import { PASS, trouble } from './worktree.ts';

const MAX_PATCH_LENGTH = 2 ** 20;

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

/** The item's first agent is handed the work that did not fit, with its repairs and any edits of a person's. */
async function conflictOf(
  { store, call }: StepContext,
  lane: Workspace,
  { base, theirs, paths }: { base: string; theirs: string; paths: string[] },
): Promise<StepEnd> {
  const patch = await lane.git(['diff-tree', '-r', '--patch', '--find-renames', base, theirs]);
  const cause = `Another item has changed ${listPaths(paths)} meanwhile`;
  const summary = `${cause}, so this one must be done again. Its work so far, with any edits of yours, is kept: gatewalk diff ${call.run} --stage '${call.id}'`;
  const feedback = [
    patch.length > MAX_PATCH_LENGTH ? `[Too long to show: git diff ${base} ${theirs}]` : patch,
    `${cause}, so the patch above does not apply, and none of it is in the files. It is this item's finished work, with its repairs and any edits that a person made. Make all of its changes again, fitted to the files as they are now.`,
  ].join('\n\n');
  const data = await store.put({ summary, feedback, outputs: {} } satisfies StepData);
  return { ending: { kind: 'outcome', outcome: 'conflict', data }, before: { tree: base }, tree: theirs };
}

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
        return { end: await conflictOf(step, lane, { base, theirs, paths: merged.conflicts ?? [] }) };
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
