import type { StepId } from '../program/state.ts';
import { openItemTitles } from './item-titles.ts';
import { listStages, type ListedStage } from './listed-stages.ts';
import { recordGrowth, watchRunCalmly } from './pace.ts';
import type { Session } from './session.ts';
import { openStepOutput, type StepOutput } from './step-output.ts';
import { stirrings } from './stirrings.ts';
import { openTimeline, type TimelineStep } from './timeline.ts';
import type { RunView } from './view.ts';

const TIMELINE_MS = 150;
const OUTPUT_PACE = { pauseMs: 150, unpromptedMs: 1000 };

/** All that a live picture of a run is drawn from. A part that has not changed is the same object. */
export interface LiveRun {
  view: RunView;
  outline: ListedStage[];
  timeline: TimelineStep[];
  /** By the for-each's step. */
  itemTitles: Map<StepId, string[]>;
  /** Of the steps that were asked for with `show`. */
  outputs: Map<StepId, StepOutput>;
}

/** Tells the listener of a run now and after each change. `done` settles when the signal aborts or a read fails. */
export function watchLiveRun(session: Session, id: string, listener: (now: LiveRun) => void, until: AbortSignal) {
  const readTimeline = openTimeline(session, id);
  const readTitles = openItemTitles(session, id);
  let now: Omit<LiveRun, 'view'> & Partial<LiveRun> = {
    outline: [],
    timeline: [],
    itemTitles: new Map(),
    outputs: new Map(),
  };
  let shown: TimelineStep[] = [];
  let stirOutputs = () => {};

  function update(change: Partial<LiveRun>) {
    now = { ...now, ...change };
    if (now.view && !until.aborted) listener({ ...now, view: now.view });
  }

  async function followView() {
    for await (const view of watchRunCalmly(session, id, until)) {
      // A resume can reload the pipeline.
      const isSame = namesOf(view.stages) === namesOf(now.outline);
      update({ view, outline: isSame ? now.outline : await listStages(session, id) });
    }
  }

  async function followTimeline() {
    for await (const _ of recordGrowth(session, id, until, TIMELINE_MS)) {
      const timeline = await readTimeline();
      const lists = await readTitles();
      if (lists.length > 0) update({ itemTitles: new Map([...now.itemTitles, ...lists]) });
      if (timeline.some((step, index) => step !== now.timeline[index])) update({ timeline });
    }
  }

  async function followOutputs() {
    const open = new Map<StepId, { read: ReturnType<typeof openStepOutput>; done: AbortController }>();
    try {
      for await (const _ of stirrings((stir) => (stirOutputs = stir), OUTPUT_PACE, until)) {
        const outputs = new Map<StepId, StepOutput>();
        for (const step of shown) {
          const done = new AbortController();
          const log = open.get(step.id) ?? { read: openStepOutput(session, id, stirOutputs, done.signal), done };
          open.set(step.id, log);
          outputs.set(step.id, await log.read(step));
        }
        for (const [step, { done }] of open) if (!outputs.has(step) && open.delete(step)) done.abort();
        if ([...outputs].some(([step, output]) => now.outputs.get(step) !== output)) update({ outputs });
      }
    } finally {
      for (const { done } of open.values()) done.abort();
    }
  }

  return {
    done: Promise.all([followView(), followTimeline(), followOutputs()]),
    /** Says which steps are on the screen. Only their logs are read. */
    show(steps: TimelineStep[]) {
      if (steps.length !== shown.length || steps.some((step, index) => step !== shown[index])) stirOutputs();
      shown = steps;
    },
  };
}

const namesOf = (stages: { name: string }[]) => stages.map(({ name }) => name).join('\n');
