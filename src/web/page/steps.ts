// What the ids of a timeline's steps say about the stages of a run.
import { namesIn } from '../../program/state.ts';
import type { Outline, OutlineStage } from '../../runs/outline.ts';
import type { TimelineStep } from '../../runs/timeline.ts';
import { runPath } from './router.tsx';

export const stepPath = (run: string, { id, kind }: Pick<TimelineStep, 'id' | 'kind'>) =>
  runPath(run, kind === 'gate' ? 'gates' : 'steps', id);

const within = (stages: OutlineStage[]): OutlineStage[] => stages.flatMap((stage) => [stage, ...within(stage.stages)]);
export const allStages = ({ stages, post }: Outline) => within([...stages, ...post]);

function grouped(steps: TimelineStep[], keysOf: (id: string) => string[]) {
  const groups = new Map<string, TimelineStep[]>();
  for (const step of steps)
    for (const key of keysOf(step.id)) if (!groups.get(key)?.push(step)) groups.set(key, [step]);
  return groups;
}

/** Each step counts for its own stage, and for those around it. */
export const byStage = (steps: TimelineStep[]) => grouped(steps, namesIn);

/** The steps of a for-each by the id of their item, such as `tasks#1[3]`. */
export function byItem(stage: string, steps: TimelineStep[]) {
  return grouped(steps, (id) => {
    const parts = id.split('/');
    const at = parts.findIndex((part) => part.startsWith(`${stage}#`) && part.endsWith(']'));
    return at < 0 ? [] : [parts.slice(0, at + 1).join('/')];
  });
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
  return [...new Map(checks.map((step) => [step.id.replace(/#\d+/g, ''), step])).values()];
}
