import { UsageError } from '../../src/program/errors.ts';
import { own } from '../../src/program/own.ts';
import type { ForEach, Parallel, Sequence, Stage } from '../../src/program/program.ts';
import type { Branch, BranchesCursor, Cursor, SequenceCursor } from '../../src/program/state.ts';
import { branchStage, fill } from './branches.ts';
import { visit } from './sequence.ts';
import { enter } from './tree.ts';

export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** Fits a run's place to a pipeline that was edited. At any depth, only an unfinished step that changed starts again. */
export function carryOver(before: Sequence, list: Sequence, cursor: SequenceCursor): SequenceCursor {
  const [was, stage] = [before, list].map(({ stages }) => stages.find(({ name }) => name === cursor.stage));
  if (!was || !stage) throw gone(cursor.stage);
  requireReached(list, cursor, stage);
  const child = cursor.escalation ? same(was.on, stage.on) && cursor.child : fitted(was, stage, cursor.child);
  return child
    ? { ...cursor, child }
    : visit(cursor, stage, 'entry' in cursor.child ? cursor.child.entry.notes : [], enter);
}

/** Nothing, if the stage must start again. */
function fitted({ node: was, when }: Stage, stage: Stage, cursor: Cursor): Cursor | undefined {
  const { node } = stage;
  if (same([was, when], [node, stage.when])) return cursor;
  if (cursor.kind === 'sequence' && was.kind === 'sequence' && node.kind === 'sequence')
    return carryOver(was, node, cursor);
  if (cursor.kind !== 'branches') return undefined;
  if (was.kind === 'parallel' && node.kind === 'parallel')
    return fill(node, { ...cursor, branches: fittedMembers(was, node, cursor) }, enter);
  if (was.kind !== 'for_each' || node.kind !== 'for_each') return undefined;
  if (!same(was.items, node.items))
    throw new UsageError(
      `The items of "${stage.name}" have changed, or how they share the files. Resume with --frozen, or run them all with --from ${stage.name}.`,
    );
  return fill(node, { ...cursor, branches: fittedItems(was, node, cursor) }, enter);
}

function fittedMembers(was: Parallel, node: Parallel, { branches }: BranchesCursor): Branch[] {
  const past = new Map(was.stages.map((member, index) => [member.name, { member, branch: branches[index] }]));
  for (const [name, { branch }] of past) {
    const isUnfinished = branch?.progress && branch.progress.kind !== 'finished';
    if (isUnfinished && !node.stages.some((member) => member.name === name)) throw gone(name);
  }
  return node.stages.map((stage) => {
    const { member = stage, branch = { round: 0 } } = past.get(stage.name) ?? {};
    return fittedBranch(member, stage, branch);
  });
}

const fittedItems = (was: ForEach, node: ForEach, { branches, items }: BranchesCursor) =>
  branches.map((branch, index) =>
    fittedBranch(branchStage(was, index, items), branchStage(node, index, items), branch),
  );

const fittedBranch = (was: Stage, stage: Stage, { round, progress }: Branch): Branch => ({
  round,
  progress: !progress || progress.kind === 'finished' ? progress : fitted(was, stage, progress),
});

const gone = (name: string) =>
  new UsageError(`The run stands at "${name}", which the pipeline no longer has. Name a stage with --from.`);

/** Going on from behind a stage that never ran would let the run pass without it. */
export function requireReached(list: Sequence, { results }: Pick<SequenceCursor, 'results'>, stage: Stage) {
  const missed = list.stages.slice(0, list.stages.indexOf(stage)).find(({ name }) => !own(results, name));
  if (missed) throw new UsageError(`"${missed.name}" has never run. Resume with --from ${missed.name}.`);
}
