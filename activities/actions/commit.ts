import type { CommitSpec } from '../../src/program/specs.ts';
import { conclusionOf, scriptJob } from '../../src/shim/script-job.ts';
import { render } from '../../src/templates/render.ts';
import { commitMessage, commitScript, confirmCommit, objectionTo } from '../../src/workspace/commit.ts';
import { listPaths, treeOf, type Head } from '../../src/workspace/git.ts';
import { cutShort, launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment } from '../step-context.ts';
import { committable, ownBranch } from './own-branch.ts';
import { describeWaivers, staleness } from './requirements.ts';

export const commit: Work<CommitSpec> = {
  label: () => 'git commit',
  run(step, attend) {
    const { spec, store, values, context, call } = step;
    const { workspace, start } = committable(step);
    const outputs = (sha: string, { commit: parent }: Head) => ({ commit: sha, parent, branch: start.branch });

    return launchOnce<{ tree: string; head: Head }>(step, attend, {
      async plan() {
        const before = await ownBranch(step);
        const { tree, head } = before;
        const end = async (outcome: string, text: string, more?: object) => ({
          end: { ending: await outcomeOf(store, outcome, text, more), before, tree },
        });
        const stale = await staleness(step, spec.requires, tree);
        if (stale) return end('stale', stale);
        const objection = await objectionTo(workspace.git, head.commit, tree);
        if (objection) return end('fail', objection);
        if ((await treeOf(workspace.git, head.commit)) !== tree) return before;
        return spec.allowEmpty || head.commit !== start.fork
          ? end('pass', 'There was nothing to commit.', outputs(head.commit, head))
          : end('empty', 'The run has changed no file.');
      },

      async job({ tree }, dir) {
        // The commit replaces the index, which may hold the only copy of something that the user staged.
        const staged = await workspace.git.maybe(['write-tree']);
        if (staged) await workspace.keep(staged);
        const text = render(spec.message, values).trim() || step.manifest.pipeline;
        const message = commitMessage(
          text,
          context.project.commit,
          call.run,
          (await describeWaivers(step)).map(({ line }) => line),
        );
        return scriptJob(commitScript(workspace, tree, message), dir, stepEnvironment(step));
      },

      async judge(before, exit) {
        const { commit: sha, altered, files: tree } = await confirmCommit(workspace, before.head, before.tree);
        const { how, output } = conclusionOf(exit);
        if (sha)
          return {
            before,
            tree,
            ending: await outcomeOf(store, 'pass', `Committed ${sha.slice(0, 12)}.`, outputs(sha, before.head)),
          };
        const hooked = `A git hook changed ${listPaths(altered)}, so nothing was committed.\n\n${output}`.trim();
        const refused =
          altered.length > 0
            ? outcomeOf(store, 'stale', hooked)
            : outcomeOf(store, 'fail', `git commit ${how}.\n\n${output}`);
        const [cut, outcome] = await Promise.all([cutShort(store, exit), refused]);
        return { before, tree, ending: cut ?? outcome };
      },
    });
  },
};
