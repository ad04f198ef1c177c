// What the ids of a timeline's steps say about the stages of a run.
import { groupBy } from '../../program/group-by.ts';
import { stagesAlong } from '../../program/state.ts';
import type { ItemTitles } from '../../runs/item-titles.ts';
import type { Outline, OutlineStage } from '../../runs/outline.ts';
import type { TimelineStep } from '../../runs/timeline.ts';
import { runPath } from './router.tsx';

export const stepPath = (run: string, { id, kind }: Pick<TimelineStep, 'id' | 'kind'>) =>
  runPath(run, kind === 'gate' ? 'gates' : 'steps', id);

const within = (stages: OutlineStage[]): OutlineStage[] => stages.flatMap((stage) => [stage, ...within(stage.stages)]);
export const allStages = ({ stages, post }: Outline) => within([...stages, ...post]);

const withoutRounds = (id: string) => id.replace(/#\d+/g, '');

/** The `path` of the step's stage in an outline. */
export const pathOf = (id: string) => stagesAlong(id).join('/');

/** By path. Each step counts for its own stage, and for those around it. */
export const byStage = (steps: TimelineStep[]) =>
  groupBy(steps, ({ id }) => stagesAlong(id).map((_, depth, names) => names.slice(0, depth + 1).join('/')));

/** The steps of a for-each by the id of their item, such as `tasks#1[3]`. */
export const byItem = ({ path }: OutlineStage, steps: TimelineStep[]) =>
  groupBy(steps, ({ id }) => {
    const ids = id.split('/').map((_, depth, parts) => parts.slice(0, depth + 1).join('/'));
    return ids.filter((each) => each.endsWith(']') && pathOf(each) === path);
  });

/** The title of the innermost item that a step is in, or else its number. */
export function itemName(id: string, titles: ItemTitles[]) {
  const [, list, number] = /^(.*)\[(\d+)\]/.exec(id) ?? [];
  return number && (titles.findLast(([each]) => each === list)?.[1][Number(number) - 1] || `item ${number}`);
}

/** The step that speaks for several: one that waits, else one that works, else the latest. */
export const foremost = (steps: TimelineStep[] = []) =>
  steps.find(({ status }) => status === 'waiting') ?? steps.find(({ status }) => status === 'running') ?? steps.at(-1);

/** The latest round of each check that had ended when the gate opened. Those of other items are not its business. */
export function checksBefore(gate: TimelineStep, steps: TimelineStep[]) {
  const itemOf = (id: string) => id.slice(0, id.lastIndexOf(']') + 1);
  const checks = steps.filter(
    ({ id, kind, endedAt = Infinity }) =>
      kind === 'command' && endedAt <= gate.startedAt && gate.id.startsWith(itemOf(id)),
  );
  return [...new Map(checks.map((step) => [withoutRounds(step.id), step])).values()];
}

/** What a command says is what it printed, and not Markdown. */
export const isCommand = (stage: string | undefined, steps: TimelineStep[]) =>
  steps.some((step) => withoutRounds(step.id) === stage && step.kind === 'command');
