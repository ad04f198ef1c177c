import { relative } from 'node:path';
import { outOfScopeTest, withStrays } from '../src/guards/scope.ts';
import type { Ending, Outcome } from '../src/program/messages.ts';
import { own } from '../src/program/own.ts';
import { OUT_OF_SCOPE } from '../src/program/program.ts';
import type { Standing, StepEnd } from '../src/program/record.ts';
import type { AgentSpec, CommandSpec, StepData } from '../src/program/specs.ts';
import { runScript } from '../src/shim/script-job.ts';
import { globsOfRules } from '../src/templates/render.ts';
import { undoCommits } from '../src/workspace/boundary.ts';
import { headOf, listPaths } from '../src/workspace/git.ts';
import { refsOf } from '../src/workspace/workspace.ts';
import { restoreWorktree } from '../src/workspace/worktree.ts';
import { fault } from './process-step.ts';
import type { StepContext } from './step-context.ts';

type RuledStep = StepContext<AgentSpec | CommandSpec>;

/** An outcome before the tree has had its say. */
export type Draft = Omit<Outcome, 'kind' | 'data'> & { data: StepData };

export async function standingOf({ workspace, call }: StepContext): Promise<Standing> {
  const [tree, head] = await Promise.all([
    // Between two attempts, a person may have mended the files.
    call.attempt > 1 ? workspace?.snapshot() : workspace?.recentSnapshot(),
    workspace?.repository.start && headOf(workspace.git),
  ]);
  return { tree, head };
}

/** Takes the snapshot after a process, and undoes any commit that it made. */
export async function settle({ workspace }: StepContext, before: Standing): Promise<Omit<StepEnd, 'ending'>> {
  const [tree, leftOn] = await Promise.all([
    workspace?.snapshot(),
    workspace && before.head && undoCommits(workspace, before.head),
  ]);
  return {
    before,
    tree,
    undone: leftOn ? true : undefined,
    switchedTo: leftOn === before.head?.ref ? undefined : leftOn,
  };
}

/** Voids a step that left the run's branch, or changed the tree while read-only. Only a worktree is put back. */
export async function voidIfChanged(
  step: RuledStep,
  { before, tree, switchedTo }: Omit<StepEnd, 'ending'>,
): Promise<Ending | undefined> {
  const { spec, workspace, store, manifest, env } = step;
  if (!workspace || !before?.tree || !tree || !(switchedTo || (spec.readOnly && tree !== before.tree)))
    return undefined;
  const why = switchedTo
    ? `it switched to ${switchedTo.replace('refs/heads/', '')}, where any commit that it made still is. The run is back on its branch.`
    : `it is read-only, and ${listPaths(await workspace.changes(before.tree, tree))} changed while it ran. If a tool makes such files, ignore them in git.`;
  const restored =
    manifest.site.kind === 'worktree' &&
    (await runScript(restoreWorktree(workspace, before.tree), env, new Promise(() => {})));
  await workspace.snapshot();
  const files =
    restored && restored.code === 0
      ? `The files have been put back, and what was there is kept as ${refsOf(workspace.run)}/${tree}`
      : 'The files are left as they are, and a resume goes on with them.';
  return fault(store, 'unusable', `The step's result is void: ${why}\n${files}`);
}

/** Gives the outcome, which is `out_of_scope` while any file that the stage may not change stands changed by it. */
export async function applyScope(
  step: RuledStep,
  { before, tree }: Omit<StepEnd, 'ending'>,
  draft: Draft,
  output?: string,
): Promise<Ending> {
  const strays = before?.tree && tree ? await straysOf(step, before.tree, tree, output) : [];
  if (strays.length === 0) return { ...draft, kind: 'outcome', data: await step.store.put(draft.data) };
  const data = {
    ...withStrays(
      draft,
      strays.map(({ path }) => path),
    ),
    strays,
  };
  return { ...draft, kind: 'outcome', outcome: OUT_OF_SCOPE, data: await step.store.put(data) };
}

async function straysOf(step: RuledStep, from: string, to: string, output: string | undefined) {
  const { spec, workspace, call, store, cwd } = step;
  if (!workspace || (!spec.scope && spec.protect.length === 0)) return [];
  const isOutOfScope = outOfScopeTest(globsOfRules(spec, step.values));
  const isOwn = (path: string) => output !== undefined && `${path}/`.startsWith(`${relative(cwd, output)}/`);

  // What the last round left out of scope is part of this round's starting tree, and would pass unseen.
  const last = own(call.scope.stages, call.stage);
  const earlier =
    (last?.status === 'failed' && last.data ? (await store.get<StepData>(last.data)).strays : undefined) ?? [];
  const origins = new Map(earlier.map(({ path, tree }) => [path, tree]));
  const strays = [];
  for (const tree of new Set([from, ...origins.values()])) {
    const paths = (await workspace.changes(tree, to)).filter((path) => (origins.get(path) ?? from) === tree);
    strays.push(...paths.filter((path) => !isOwn(path) && isOutOfScope(path)).map((path) => ({ path, tree })));
  }
  return strays;
}
