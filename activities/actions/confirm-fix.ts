import { rm } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { matcherFor } from '../../src/guards/globs.ts';
import { GatewalkError } from '../../src/program/errors.ts';
import { own } from '../../src/program/own.ts';
import { asCommand } from '../../src/program/scripts.ts';
import type { ConfirmFixSpec } from '../../src/program/specs.ts';
import { conclusionOf, scriptJob } from '../../src/shim/script-job.ts';
import { renderList } from '../../src/templates/render.ts';
import { listPaths } from '../../src/workspace/git.ts';
import { commitFor } from '../../src/workspace/lanes.ts';
import type { Workspace } from '../../src/workspace/workspace.ts';
import { copyFiles } from '../../src/workspace/worktree.ts';
import { cutShort, launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment } from '../step-context.ts';
import { standingBefore } from './worktree.ts';

const PASSES_WITHOUT = 65;
const MAX_PINNED_LINES = 500;

/** The first run of the checks shows that the second fails for its tests, and not for want of a set-up. */
const trial = (setup: string, checks: string) => `
${asCommand(setup)} || exit 1
${asCommand(checks)} || exit 1
echo '== With the new tests, and without the fix'
printf '%s\\n' "$TESTS" | git -C "$TOP" --literal-pathspecs restore --source="$FIXED" --pathspec-from-file=-
if ${asCommand(checks)}; then exit ${PASSES_WITHOUT}; fi
`;

/** What the report looks for at the end, since a later fix may have undone this one along with its test. */
async function addedLines({ git, repository }: Workspace, from: string, to: string, path: string) {
  const patch = await git([
    'diff-tree',
    '-r',
    '--unified=0',
    from,
    to,
    '--',
    `:(literal)${posix.join(repository.prefix, path)}`,
  ]);
  return [...patch.matchAll(/^\+(?!\+\+ )(.*\w.*)/gm)].slice(0, MAX_PINNED_LINES).map(([, line = '']) => line.trim());
}

/** Puts a fix's tests, without the fix, to the checks. That happens in a scratch clone: the run's own files never go back. */
export const confirmFix: Work<ConfirmFixSpec> = {
  label: () => 'its tests, on the files before the fix',
  run(step, attend) {
    const { spec, store, workspace, call, context } = step;
    if (!workspace || workspace.repository.gitDir)
      throw new GatewalkError('A fix can be confirmed only in a git repository.');
    const { repository, git } = workspace;
    const top = join(step.dir, 'trial', basename(repository.root));

    return launchOnce<{ commit: string; tree: string; tests: string[] }>(step, attend, {
      async plan() {
        const first = own(call.scope.stages, spec.fix)?.step.replace(/\d+$/, '1') ?? '';
        const [before, tree] = await Promise.all([standingBefore(store, first), workspace.snapshot()]);
        const changed = before?.tree ? await workspace.changes(before.tree, tree) : [];
        const tests = changed.filter(matcherFor(renderList(spec.tests, step.values)));
        if (before?.tree && tests.length > 0) return { commit: await commitFor(workspace, before.tree), tree, tests };
        const why =
          'The fix has added or changed none of the test files that it names. It needs a regression test, in a file apart from the fix.';
        return { end: { ending: await outcomeOf(store, 'fail', why), before: { tree }, tree } };
      },

      async job({ commit, tree, tests }, dir) {
        await rm(join(step.dir, 'trial'), { recursive: true, force: true });
        await git(['clone', '--quiet', '--shared', '--no-checkout', '--', repository.checkout, top]);
        await git(['-C', top, '-c', 'core.hooksPath=/dev/null', 'checkout', '--quiet', '--detach', commit]);
        await copyFiles(repository, top);
        const env = {
          TOP: top,
          FIXED: tree,
          TESTS: tests.map((path) => posix.join(repository.prefix, path)).join('\n'),
        };
        const text = trial(context.project.setup ?? '', spec.script);
        return scriptJob({ text, cwd: join(top, repository.prefix), env }, dir, stepEnvironment(step));
      },

      async judge({ commit, tree, tests }, exit) {
        await rm(join(step.dir, 'trial'), { recursive: true, force: true });
        const { code, output } = conclusionOf(exit);
        const pins = await Promise.all(
          tests.map(async (path) => ({ path, lines: await addedLines(workspace, commit, tree, path) })),
        );
        const named = listPaths(tests, 5);
        const [outcome, text] =
          code === 0
            ? ['pass', `Confirmed: with ${named} and without the fix, the checks fail.`]
            : code === PASSES_WITHOUT
              ? ['fail', `With ${named}, the checks pass without the fix too, so no test pins it.`]
              : [
                  'unconfirmed',
                  'In a fresh copy, the checks did not pass before the fix either. They may need "worktree.setup".',
                ];
        const ending = await (cutShort(store, exit) ?? outcomeOf(store, outcome, `${text}\n\n${output}`, { pins }));
        return { ending, before: { tree }, tree };
      },
    });
  },
};
