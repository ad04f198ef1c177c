import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { matcherFor } from '../../src/guards/globs.ts';
import { GatewalkError } from '../../src/program/errors.ts';
import type { ChangesSpec } from '../../src/program/specs.ts';
import { render, renderList } from '../../src/templates/render.ts';
import { findBase } from '../../src/workspace/base.ts';
import { gitIn, type Git } from '../../src/workspace/git.ts';
import { outcomeOf, type Work } from '../process-step.ts';

const ADVICE = 'Check the base: set "base" in gatewalk.yaml to the branch that this one is for.';

/** A conflict that is still in its file needs no reviewer to find it. */
async function conflictsIn(git: Git) {
  const unmerged = await git.list(['diff', '-z', '--name-only', '--relative', '--diff-filter=U']);
  const marks =
    unmerged.length > 0
      ? await git.maybe(['--literal-pathspecs', 'grep', '-nz', '--no-color', '^<<<<<<< ', '--', ...unmerged])
      : undefined;
  return [...(marks ?? '').matchAll(/^(.+)\0(\d+)\0/gm)].map(([, file, line]) => ({
    severity: 'blocker',
    title: 'A merge conflict is not resolved',
    file,
    line: Number(line),
    entry_state: 'A merge is under way',
    trigger: 'Committing the file as it is',
    wrong_outcome: "It holds both sides, and git's markers",
  }));
}

/** All that differs from the base: commits, uncommitted edits, new files, and a merge that is under way. */
export const readChanges: Work<ChangesSpec> = {
  label: () => 'git diff',
  async run(step) {
    const { spec, values, cwd, store, workspace, context } = step;
    if (!workspace || workspace.repository.gitDir)
      throw new GatewalkError(`There is nothing to compare with, as ${cwd} is not in git.`);
    const git = gitIn(cwd, workspace.git.env);
    const { base, remote } = context.project;
    const [{ from, name }, tree] = await Promise.all([
      findBase(git, render(spec.base, values) || base, remote),
      workspace.snapshot(),
    ]);
    const diff = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--relative', '--find-renames'];
    const isLeftOut = matcherFor(spec.exclude.flatMap((each) => renderList(each, values)));
    const changed = await git.list([...diff, '-z', '--name-only', from, tree]);
    const files = changed.filter((path) => !isLeftOut(path));
    const against = name === from ? from.slice(0, 12) : `${name} (${from.slice(0, 12)})`;
    const end = async (outcome: string, text: string, outputs?: object) => ({
      ending: await outcomeOf(store, outcome, text, outputs),
      before: { tree },
      tree,
    });

    if (files.length > (spec.maxFiles ?? Infinity))
      return end('fail', `${files.length} files differ from ${against}, and the limit is ${spec.maxFiles}. ${ADVICE}`);
    if (files.length === 0 && spec.required) return end('fail', `No file differs from ${against}. ${ADVICE}`);
    const patch = resolve(cwd, render(spec.patchFile, values));
    const pathspecs = changed.filter(isLeftOut).map((path) => `:(exclude,literal)${path}`);
    await mkdir(dirname(patch), { recursive: true });
    await git([...diff, '--patch', `--output=${patch}`, from, tree, '--', '.', ...pathspecs]);
    const elsewhere = (await workspace.changes(from, tree)).filter((path) => path.startsWith('../')).length;
    const more = elsewhere > 0 ? ` ${elsewhere} more, outside this project's folder, are left out.` : '';
    return end(
      'pass',
      `${files.length} ${files.length === 1 ? 'file differs' : 'files differ'} from ${against}.${more}`,
      {
        findings: await conflictsIn(git),
        files,
        patch,
        base: from,
      },
    );
  },
};
