import { join, resolve } from 'node:path';
import { groupBy } from '../src/program/group-by.ts';
import { dollars } from '../src/program/measures.ts';
import type { StepCall } from '../src/program/messages.ts';
import { own } from '../src/program/own.ts';
import { advances, ITEM_STAGES, OUT_OF_SCOPE } from '../src/program/program.ts';
import { startingTree } from '../src/program/record.ts';
import type { GateSpec, GateText, StepData } from '../src/program/specs.ts';
import { shortId, type EscalationReason } from '../src/program/state.ts';
import { titleOf } from '../src/program/wording.ts';
import { once } from '../src/store/files.ts';
import { render } from '../src/templates/render.ts';
import { readNote } from '../src/templates/step-values.ts';
import { changedPaths, listPaths } from '../src/workspace/git.ts';
import { historyOf } from '../src/workspace/workspace.ts';
import type { StepContext } from './step-context.ts';

const REASONS: Record<EscalationReason, string> = {
  spent: 'No automatic round is left.',
  stuck: 'The last round changed nothing and failed in the same way.',
  same: 'The same finding keeps coming back.',
};
const MAX_NAMED = 5;

export type GateStep = StepContext<GateSpec>;

export const artifactsOf = ({ spec, values, cwd }: GateStep) =>
  spec.artifacts.map((path) => resolve(cwd, render(path, values)));

/** What a person is shown at a gate that opened at that time, on that tree. */
export async function gateText(step: GateStep, tree: string | undefined, at: number): Promise<GateText> {
  const { call, spec, values, store, cwd } = step;
  const timeout = call.node.kind === 'gate' ? call.node.timeout : undefined;
  const latest = call.scope.latest && (await readNote(store.get, call.scope.latest));
  const changes = await changesSoFar(step, tree);
  const [question, title] = [render(spec.prompt, values), titleOf(values.item)];
  const prompt = [
    !question.includes(title) && `For "${title}":`,
    isRedone(call) && 'It was done again, after a conflict with another item.',
    call.reason && !spec.isDirect && own(REASONS, call.reason),
    await describeOutdatedApproval(step, tree),
    call.budget && describeBudget(call.budget),
    question,
    await describeStrays(step),
    timeout &&
      `(With no answer by ${new Date(at + timeout.ms).toISOString().replace(/T(.{5}).*/, ' $1 UTC')}, it takes "${timeout.choice}".)`,
  ];
  return {
    prompt: prompt.filter(Boolean).join(' '),
    artifacts: artifactsOf(step),
    forAgent: spec.forAgent,
    findings: latest?.text ? { stage: latest.stage, text: latest.text } : undefined,
    changes,
    worktree: call.lane && !call.workspace.pool ? cwd : undefined,
  };
}

/** An answer given for the work that did not fit says nothing of the new. */
const isRedone = ({ id }: StepCall) => shortId(id).includes(`/${ITEM_STAGES.work}#`);

async function describeOutdatedApproval({ call, store, workspace, env }: GateStep, tree: string | undefined) {
  if (call.reason || call.round === 1) return undefined;
  const earlier = call.id.replace(/\d+$/, String(call.round - 1));
  const [entry] = await store.recordSince((each) => each.type === 'gate_answered' && each.step === earlier);
  if (entry?.type !== 'gate_answered' || !advances(entry.choice) || (!entry.unsteady && entry.tree === tree))
    return undefined;
  const shown = entry.before?.tree;
  // A fleet withholds a snapshot that holds a secret.
  const paths =
    workspace && shown && tree
      ? await changedPaths(historyOf(workspace.repository, env), shown, tree).catch(() => [])
      : [];
  return `This was approved before, but ${listPaths(paths, MAX_NAMED) || 'what it shows'} changed since.`;
}

/** A tool may have written hundreds of files, which are then named by their folders. */
async function describeStrays({ call: { scope }, store }: GateStep) {
  if (scope.latest?.outcome !== OUT_OF_SCOPE) return undefined;
  const paths = (await store.get<StepData>(scope.latest.data)).strays?.map(({ path }) => path) ?? [];
  const folders = [...groupBy(paths, (path) => [path.replace(/\/.*/, '/')])];
  const names = folders.flatMap(([folder, inside]) =>
    paths.length > MAX_NAMED && inside.length > 1 ? folder : inside,
  );
  return names.length > 0 && `(Out of scope: ${listPaths(names, 2 * MAX_NAMED)})`;
}

async function changesSoFar({ store, workspace, env }: StepContext, tree: string | undefined) {
  if (!workspace || !tree) return undefined;
  const start = await once(
    join(store.workspaceDir(), 'starting-tree.json'),
    async () => startingTree(workspace.repository, await store.recordReader()()) ?? tree,
  );
  await store.refresh('files');
  const args = ['diff-tree', '-r', '--find-renames', '--stat=76', '--stat-count=15', start, tree];
  return (await historyOf(workspace.repository, env).maybe(args)) || undefined;
}

function describeBudget({ usd, spent, allowance }: NonNullable<StepCall['budget']>) {
  return `The run has spent ${dollars(spent)} of its ${dollars(usd)} budget. "continue" allows ${dollars(allowance)} more.`;
}
