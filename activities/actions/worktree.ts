import type { Standing } from '../../src/program/record.ts';
import type { Exit } from '../../src/shim/protocol.ts';
import { conclusionOf, scriptJob } from '../../src/shim/script-job.ts';
import type { RunStore } from '../../src/store/store.ts';
import { refsOf } from '../../src/workspace/workspace.ts';
import { addWorktree, copyFiles, restoreWorktree } from '../../src/workspace/worktree.ts';
import { cutShort, fault, launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment } from '../step-context.ts';
import { committable, ownBranch } from './own-branch.ts';

export const PASS = { kind: 'outcome', outcome: 'pass' } as const;

export function trouble(store: RunStore, exit: Exit, what: string) {
  const { code, output } = conclusionOf(exit);
  return cutShort(store, exit) ?? (code === 0 ? undefined : fault(store, 'blocked', `${what}:\n${output}`));
}

export const worktree: Work<{ kind: 'worktree' }> = {
  label: (step) => `git worktree on ${committable(step).start.branch}`,
  run(step, attend) {
    const { workspace, start } = committable(step);
    const { repository } = workspace;
    return launchOnce(step, attend, {
      plan: async () => ({}),
      job: (_, dir) =>
        scriptJob(addWorktree(repository, repository.root, { branch: start.branch ?? '' }), dir, stepEnvironment(step)),
      async judge(_, exit) {
        const ending = await trouble(step.store, exit, 'The worktree could not be made');
        if (ending) return { ending };
        await copyFiles(repository, repository.root);
        return { ending: PASS, tree: await workspace.snapshot() };
      },
    });
  },
};

/** What it discards stays as the snapshot that it takes first. */
export const reset: Work<{ kind: 'reset' }> = {
  label: ({ call }) => `back to the files before ${call.resetTo}`,
  run(step, attend) {
    const { workspace } = committable(step);
    return launchOnce<{ before: Standing; tree: string; commit?: string }>(step, attend, {
      async plan() {
        const [before, target] = await Promise.all([
          ownBranch(step),
          standingBefore(step.store, step.call.resetTo ?? ''),
        ]);
        await workspace.keep(before.head.commit);
        return target?.tree ? { before, tree: target.tree, commit: target.head?.commit } : { end: { ending: PASS } };
      },
      job: ({ tree, commit }, dir) => scriptJob(restoreWorktree(workspace, tree, commit), dir, stepEnvironment(step)),
      async judge({ before }, exit) {
        const kept = `What was there is kept as ${refsOf(step.call.run)}/${before.tree}`;
        const ending = await (trouble(step.store, exit, 'The files could not be put back') ??
          outcomeOf(step.store, 'pass', kept));
        return { ending, before, tree: await workspace.snapshot() };
      },
    });
  },
};

/** How the workspace stood before that step or, if it was skipped, before the next round of its stage that ran. */
export async function standingBefore(store: RunStore, target: string): Promise<Standing | undefined> {
  const cut = target.lastIndexOf('#') + 1;
  const isAtOrAfter = (step: string) =>
    step.startsWith(target.slice(0, cut)) && parseInt(step.slice(cut)) >= Number(target.slice(cut));
  for (const entry of await store.recordReader()()) {
    if (!('step' in entry) || !isAtOrAfter(entry.step) || entry.step.endsWith('/reset')) continue;
    const standing =
      entry.type === 'step_ended' ? entry.before : entry.type === 'gate_opened' ? { tree: entry.tree } : undefined;
    if (standing?.tree) return standing;
  }
  return undefined;
}
