import { own } from '../../src/program/own.ts';
import { ITEM_STAGES, type ForEach, type Parallel, type Stage } from '../../src/program/program.ts';
import type {
  Branch,
  BranchesCursor,
  Cursor,
  Entry,
  Finished,
  Item,
  Progress,
  Result,
  Results,
} from '../../src/program/state.ts';
import { mapSteps } from './map-steps.ts';
import { childId, type Enter } from './sequence.ts';
import { interrupt } from './step.ts';

type Container = Parallel | ForEach;

/** What runs in a branch: a member of the block, or the body once more. */
export function branchStage(node: Container, index: number, items?: Item[]): Stage {
  const stage =
    node.kind === 'parallel'
      ? node.stages[index]
      : { name: '', node: (items?.[index]?.apart && node.apart) || node.body, on: {} };
  if (!stage) throw new Error(`The program has no branch ${index}`);
  return stage;
}

export function startBranches(node: Container, entry: Entry, items: Item[] | undefined, enter: Enter): Progress {
  const branches = (node.kind === 'parallel' ? node.stages : (items ?? [])).map(() => ({ round: 0 }));
  return continueBranches(node, { kind: 'branches', entry, items, branches }, enter);
}

/** Fills the free slots, and finishes once nothing is left to wait for. */
export function continueBranches(node: Container, from: BranchesCursor, enter: Enter): Progress {
  const failure = from.branches.map(finished).find((done) => done?.result.status === 'failed');
  if (failure && node.failFast) return fail(node, from, failure.result, enter);
  const cursor = fill(node, from, enter);
  if (cursor.branches.some(isWorking)) return cursor;
  if (failure) return fail(node, cursor, failure.result, enter);
  const result: Result = {
    step: cursor.entry.id,
    outcome: 'pass',
    status: 'passed',
    ...innerResults(node, cursor),
  };
  const notes = new Map(cursor.branches.flatMap((branch) => finished(branch)?.notes ?? []).map((n) => [n.step, n]));
  return { kind: 'finished', result, notes: [...notes.values()] };
}

export function innerResults(
  node: Container,
  { entry, branches, items = [] }: BranchesCursor,
): Pick<Result, 'inner' | 'items'> {
  const results = branches.map((branch) => finished(branch)?.result);
  if (node.kind === 'for_each')
    return {
      items: items.map(({ data }, index) => ({
        item: data,
        results: slim(results[index]?.inner ?? {}),
        unfinished: results[index] ? undefined : itemId(entry, index),
      })),
    };
  return {
    inner: Object.fromEntries(results.flatMap((result, i) => (result ? [[branchStage(node, i).name, result]] : []))),
  };
}

/** Only the body's own results: there may be hundreds of items, and the state must stay small. */
const slim = (results: Results) => own(results, ITEM_STAGES.work)?.inner ?? results;

const itemId = ({ id }: Entry, index: number) => `${id}[${index + 1}]`;
const finished = ({ progress }: Branch): Finished | undefined => (progress?.kind === 'finished' ? progress : undefined);
const isWorking = (branch: Branch) => branch.progress !== undefined && !finished(branch);

const awaitsRedo = ({ progress }: Branch) =>
  progress?.kind === 'sequence' && progress.stage === ITEM_STAGES.open && (progress.rounds[ITEM_STAGES.open] ?? 0) > 1;
const holdsSlot = (branch: Branch) => isWorking(branch) && !awaitsRedo(branch);

/** Tells which branches may go on. An item that has conflicted is done again alone, so that it cannot conflict twice. */
export function turnsAmong(branches: Branch[]) {
  const redo = branches.some(holdsSlot) ? undefined : branches.find(awaitsRedo);
  return (branch: Branch) => branch === redo || holdsSlot(branch);
}

export function fill(node: Container, cursor: BranchesCursor, enter: Enter): BranchesCursor {
  let free = node.concurrency - cursor.branches.filter(holdsSlot).length;
  const statusOf = (index: number) => finished(cursor.branches[index] ?? { round: 0 })?.result.status;
  const doomed = new Map<number, boolean>();
  /** An item that has failed, or waits for one that has, is in nobody's way. */
  function isDoomed(index: number): boolean {
    if (!doomed.has(index))
      doomed.set(index, statusOf(index) === 'failed' || (cursor.items?.[index]?.after ?? []).some(isDoomed));
    return doomed.get(index) ?? false;
  }
  function isReady(index: number) {
    const { after = [], behind = [] } = cursor.items?.[index] ?? {};
    const isClear = (other: number): boolean =>
      statusOf(other) !== undefined || (isDoomed(other) && (cursor.items?.[other]?.behind ?? []).every(isClear));
    return after.every((other) => statusOf(other) === 'passed') && behind.every(isClear);
  }
  const branches = cursor.branches.map((branch, index) => {
    if (branch.progress || free <= 0 || !isReady(index)) return branch;
    free -= 1;
    return nextRound(node, cursor, index, branch, enter);
  });
  return { ...cursor, branches };
}

function nextRound(
  node: Container,
  { entry, items }: BranchesCursor,
  index: number,
  branch: Branch,
  enter: Enter,
): Branch {
  const stage = branchStage(node, index, items);
  const round = branch.round + 1;
  const id = node.kind === 'parallel' ? childId(entry.id, stage.name, round) : itemId(entry, index);
  return { round, progress: enter(stage, { id, round, notes: entry.notes }) };
}

/** The branches that passed stay passed on a resume; only the failed and the stopped ones go on. */
function fail(node: Container, cursor: BranchesCursor, cause: Result, enter: Enter): Finished {
  const branches = cursor.branches.map((branch, index): Branch => {
    const { progress } = branch;
    if (!progress) return branch;
    if (progress.kind !== 'finished') return { ...branch, progress: mapSteps(progress, interrupt) };
    if (progress.result.status !== 'failed') return branch;
    return progress.restart ? { ...branch, progress: progress.restart } : nextRound(node, cursor, index, branch, enter);
  });
  const restart: Cursor = { ...cursor, branches };
  const fault = cursor.branches.map((branch) => finished(branch)?.result).find((result) => result?.fault);
  const result: Result = {
    ...(fault ?? cause),
    outcome: 'fail',
    inner: undefined,
    items: undefined,
    ...innerResults(node, cursor),
  };
  return { kind: 'finished', result, notes: [], restart };
}
