import type { Waiver } from '../../src/program/messages.ts';
import { nestedResults } from '../../src/program/state.ts';
import type { Digest, Program, Stage, Step } from '../../src/program/program.ts';
import type {
  EscalationReason,
  Note,
  Progress,
  Result,
  Results,
  RunState,
  StepCursor,
  StepId,
} from '../../src/program/state.ts';
import { branchStage, innerResults, turnsAmong } from './branches.ts';
import { budgetGateId } from './budget.ts';
import { awaited, startStep } from './step.ts';
import { childStage, nodeOf, stepOf } from './tree.ts';

/** What a step can see from where it stands. */
interface Surroundings {
  /** The results of each enclosing list, innermost first. */
  frames: Results[];
  /** Its stage, and the containers around it. */
  within: string[];
  item?: Digest;
  lane?: string;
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
  if (progress?.kind === 'finished') return progress.result.inner ?? {};
  if (progress?.kind === 'sequence') return progress.results;
  if (progress?.kind === 'branches' && stage.node.kind === 'parallel')
    return innerResults(stage.node, progress).inner ?? {};
  return {};
}

/** Every step that the run now waits for. */
export function liveSteps(program: Program, state: RunState): LiveStep[] {
  const steps = state.post
    ? collect(postStage(program), state.post, { frames: [resultsOf(mainStage(program), state.main)], within: [] })
    : collect(mainStage(program), state.main, { frames: [], within: [] });
  const id = budgetGateId(state);
  if (!id || !steps.some(({ node }) => node.kind === 'agent')) return steps;
  const cursor = startStep({ id, round: 1, notes: [] });
  return [...steps, { id, stage: 'budget', node: program.budgetGate, cursor, frames: [], within: [] }];
}

function collect(stage: Stage, progress: Progress | undefined, outer: Surroundings): LiveStep[] {
  if (!progress || progress.kind === 'finished') return [];
  const around = { ...outer, within: [...outer.within, stage.name] };
  if (progress.kind === 'step') {
    return [{ ...around, ...awaited(stepOf(stage), progress), stage: stage.name, cursor: progress }];
  }
  if (progress.kind === 'prelude') return collect(childStage(stage, progress), progress.child, around);
  // What a container gave in its last round must not show through in this one.
  const [{ [stage.name]: _last, ...enclosing } = {}, ...further] = outer.frames;
  const frames = [resultsOf(stage, progress), enclosing, ...further];
  if (progress.kind === 'sequence') {
    const inside = { ...around, frames, latest: progress.latest ?? outer.latest, reason: progress.escalation?.reason };
    return collect(childStage(stage, progress), progress.child, inside);
  }
  const node = nodeOf(stage, 'parallel', 'for_each');
  const hasTurn = turnsAmong(progress.branches);
  return progress.branches.flatMap((branch, index) => {
    if (!hasTurn(branch)) return [];
    const lane =
      progress.items?.[index]?.apart && node.kind === 'for_each' && node.apart
        ? `${progress.entry.id}[${index + 1}]`
        : outer.lane;
    const item = progress.items?.[index]?.data ?? outer.item;
    return collect(branchStage(node, index, progress.items), branch.progress, { ...around, frames, item, lane });
  });
}

/** Results by name, with those inside finished containers. Earlier frames win. */
export function flatten(frames: Results[]): Map<string, Result> {
  const entries = (results: Results): [string, Result][] =>
    Object.entries(results).flatMap((entry) => [entry, ...entries(entry[1].inner ?? {})]);
  return new Map(frames.toReversed().flatMap(entries));
}

export const finalResults = (program: Program, { main }: RunState) => flatten([resultsOf(mainStage(program), main)]);

export function waiversIn(frames: Results[], item?: Digest): Waiver[] {
  return frames
    .flatMap((results) => Object.values(results))
    .flatMap((result) =>
      result.status === 'waived'
        ? [result.step, ...unfinishedIn(result)].map((step) => ({ step, gate: result.waivedBy, item }))
        : (result.items?.flatMap((each) => waiversIn([each.results], each.item)) ??
          waiversIn(nestedResults(result), item)),
    );
}

/** Going on past a failed for-each also gives up the items that its failure stopped or kept from starting. */
const unfinishedIn = (result: Result): StepId[] => [
  ...(result.items ?? []).flatMap(({ unfinished }) => unfinished ?? []),
  ...nestedResults(result).flatMap((results) => Object.values(results).flatMap(unfinishedIn)),
];
