import type { Digest, Program, Stage, Step } from '../../src/program/program.ts';
import type { EscalationReason, Note, Progress, Results, RunState, StepCursor } from '../../src/program/state.ts';
import { branchStage, innerResults } from './branches.ts';
import { awaited } from './step.ts';
import { childStage, nodeOf, stepOf } from './tree.ts';

/** What a step can see from where it stands. */
interface Surroundings {
  /** The results of each enclosing list, innermost first. */
  frames: Results[];
  /** The stage of the top-level list that it belongs to. */
  top?: string;
  item?: Digest;
  latest?: Note;
  reason?: EscalationReason;
}

export interface LiveStep extends Surroundings {
  id: string;
  stage: string;
  node: Step;
  cursor: StepCursor;
}

export const mainStage = ({ main }: Program): Stage => ({ name: '', node: main, on: {} });
export const postStage = ({ post }: Program): Stage => ({ name: '', node: post, on: {} });

/** The results so far of the stages directly inside a container. */
export function resultsOf(stage: Stage, progress: Progress | undefined): Results {
  if (progress?.kind === 'finished') return progress.result.inner?.[0] ?? {};
  if (progress?.kind === 'sequence') return progress.results;
  if (progress?.kind === 'branches' && stage.node.kind === 'parallel')
    return innerResults(stage.node, progress)[0] ?? {};
  return {};
}

/** Every step that the run now waits for. */
export function liveSteps(program: Program, state: RunState): LiveStep[] {
  if (!state.post) return collect(mainStage(program), state.main, { frames: [] });
  return collect(postStage(program), state.post, { frames: [resultsOf(mainStage(program), state.main)] });
}

function collect(stage: Stage, progress: Progress | undefined, outer: Surroundings): LiveStep[] {
  if (!progress || progress.kind === 'finished') return [];
  const around = { ...outer, top: outer.top || stage.name };
  if (progress.kind === 'step') {
    return [{ ...around, ...awaited(stepOf(stage), progress), stage: stage.name, cursor: progress }];
  }
  if (progress.kind === 'prelude') return collect(childStage(stage, progress), progress.child, around);
  const frames = [resultsOf(stage, progress), ...outer.frames];
  if (progress.kind === 'sequence') {
    const inside = { ...around, frames, latest: progress.latest ?? outer.latest, reason: progress.escalation?.reason };
    return collect(childStage(stage, progress), progress.child, inside);
  }
  const node = nodeOf(stage, 'parallel', 'for_each');
  return progress.branches.flatMap((branch, index) => {
    if (!branch.progress) return [];
    const item = progress.items?.[index]?.data ?? outer.item;
    return collect(branchStage(node, index), branch.progress, { ...around, frames, item });
  });
}

export function waiversIn(frames: Results[]): string[] {
  return frames
    .flatMap((results) => Object.values(results))
    .flatMap((result) => (result.status === 'waived' ? [result.step] : waiversIn(result.inner ?? [])));
}
