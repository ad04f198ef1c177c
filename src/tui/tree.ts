import { groupBy } from '../program/group-by.ts';
import { namesIn, type StageStatus, type StepId } from '../program/state.ts';
import { isLive } from '../program/summary.ts';
import { roundsOf } from '../program/wording.ts';
import { stageAt, type ListedStage } from '../runs/listed-stages.ts';
import { itemOf } from '../runs/item-titles.ts';
import type { LiveRun } from '../runs/live-run.ts';
import type { TimelineStep } from '../runs/timeline.ts';
import type { RunView } from '../runs/view.ts';

/** The others are counted, so that they do not bury the later stages. */
const MAX_FAILED_ITEMS = 5;

/** A stage, or an item of a for-each. */
export interface TreeRow {
  key: string;
  depth: number;
  name: string;
  status: StageStatus;
  /** Whether its steps belong to the rows below it. */
  isContainer: boolean;
  /** Its rounds and its counts. */
  notes: string[];
  /** All that it has run, oldest first. */
  steps: TimelineStep[];
  /** Its step that is working, waits to be tried again, or is an open gate. */
  live?: Live;
}

type Live = RunView['steps'][number] & { isGate?: boolean };

const known = new WeakMap<object, { outline: ListedStage[]; owners: string[] }>();

/** The stages that a step is of or in. A run has thousands of steps, and few change between two frames. */
export function ownersOf(outline: ListedStage[], step: { id: StepId; stage: string }) {
  const kept = known.get(step);
  if (kept?.outline === outline) return kept.owners;
  const stage = stageAt(outline, step);
  const owners = stage ? [...stage.within, stage.name] : [];
  known.set(step, { outline, owners });
  return owners;
}

/** The run's stages from top to bottom. With `scope`, only that stage and what is in it. */
export function treeOf(progress: Omit<LiveRun, 'outputs'>, scope?: string): TreeRow[] {
  const { view, outline, timeline } = progress;
  const live: Live[] = [...view.gates.map(({ id, stage }) => ({ id, stage, isGate: true })), ...view.steps];
  const owners = (step: Live) => ownersOf(outline, step);
  const [stepsBy, liveBy] = [groupBy(timeline, owners), groupBy(live, owners)];
  const statuses = new Map(view.stages.map(({ name, status }) => [name, status]));
  const base = outline.find(({ name }) => name === scope)?.within.length ?? 0;

  function rowsOf({ name, ownName, kind, within }: ListedStage): TreeRow[] {
    const isContainer = kind === 'sequence' || kind === 'parallel' || kind === 'for_each';
    const row: TreeRow = {
      key: name,
      depth: within.length - base,
      name: ownName,
      status: statuses.get(name) ?? 'pending',
      isContainer,
      notes: roundsOf(view, (list) => !itemOf(list) && stageAt(outline, { id: list })?.name === name),
      steps: stepsBy.get(name) ?? [],
      live: isContainer ? undefined : liveBy.get(name)?.[0],
    };
    return kind === 'for_each' ? withItems(row, liveBy.get(name) ?? [], progress) : [row];
  }

  if (scope !== undefined)
    return outline.filter(({ name, within }) => name === scope || within.includes(scope)).flatMap(rowsOf);
  // Such as the making of a worktree, or the budget's gate.
  const unlisted = live.filter((step) => owners(step).length === 0);
  const extras = unlisted.map((step): TreeRow => {
    const steps = timeline.filter(({ id }) => id === step.id);
    const name = namesIn(step.id).at(-1) ?? step.id;
    return { key: step.id, depth: 0, name, status: statusOf(step), isContainer: false, notes: [], steps, live: step };
  });
  return [...extras, ...outline.flatMap(rowsOf)];
}

const statusOf = ({ isGate }: Live) => (isGate ? 'waiting' : 'running');

/** A for-each with its counts, and below it the items of its latest round that are live or have failed. */
function withItems(row: TreeRow, live: Live[], { view, itemTitles }: Omit<LiveRun, 'outputs'>): TreeRow[] {
  const list = itemOf([...row.steps, ...live].findLast(({ id }) => itemOf(id))?.id ?? '')?.list;
  if (list === undefined) return [row];
  const inItem = ({ id }: { id: StepId }) => (id.startsWith(`${list}[`) ? [id.slice(0, id.indexOf(']') + 1)] : []);
  const [stepsBy, liveBy] = [groupBy(row.steps, inItem), groupBy(live, inItem)];
  const waived = new Set(view.waivers.flatMap((id) => inItem({ id })));
  const titles = itemTitles.get(list);

  function itemRow(item: string, step?: Live): TreeRow {
    const number = itemOf(item)?.number ?? 0;
    return {
      key: step && step !== liveBy.get(item)?.[0] ? step.id : item,
      depth: row.depth + 1,
      name: `[${number}] ${titles?.[number - 1] ?? ''}`,
      status: step ? statusOf(step) : waived.has(item) ? 'waived' : 'failed',
      isContainer: false,
      notes: roundsOf(view, (each) => each.startsWith(item)),
      steps: stepsBy.get(item) ?? [],
      live: step,
    };
  }

  const idle = [...stepsBy].filter(([item]) => !liveBy.has(item)).map(([item, steps]) => ({ item, ...steps.at(-1) }));
  const failed = idle.filter(({ item, status }) => status === 'failed' || waived.has(item));
  const done = idle.filter(({ item, status }) => status === 'passed' && !waived.has(item)).length;
  // Where a run has stopped, an item whose last step passed may have more to do.
  const isCertain = isLive(view.status) || row.status === 'passed';
  const counts = [
    `${isCertain ? done : stepsBy.size}${titles ? ` of ${titles.length}` : ''} ${isCertain ? 'done' : 'begun'}`,
    liveBy.size > 0 && `${liveBy.size} under way`,
    failed.length > 0 && `${failed.length} failed`,
  ].filter((count) => count !== false);
  return [
    { ...row, notes: [...row.notes, counts.join(', ')] },
    ...[...liveBy].flatMap(([item, steps]) => steps.map((step) => itemRow(item, step))),
    ...failed.slice(-MAX_FAILED_ITEMS).map(({ item }) => itemRow(item)),
  ];
}

/** The step that a row is about now. */
export const stepOf = ({ steps, live }: TreeRow) => steps.findLast(({ id }) => id === live?.id) ?? steps.at(-1);
