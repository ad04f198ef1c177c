import { MAIN_SPACE } from '../../src/program/fleet.ts';
import type { Opening } from '../../src/program/messages.ts';
import { own } from '../../src/program/own.ts';
import { stagesIn, stagesOf, type Program, type Stage } from '../../src/program/program.ts';
import { nestedResults, type Progress, type Result, type RunState, type StageStatus } from '../../src/program/state.ts';
import { STAGE_CODES, type RunSummary } from '../../src/program/summary.ts';
import { branchStage } from './branches.ts';
import { budgetGateId } from './budget.ts';
import { flatten, liveSteps, mainStage, postStage, resultsOf, waiversIn } from './live-steps.ts';
import { endStatus } from './run.ts';
import { childStage } from './tree.ts';

export interface Presentation {
  /** The gates that have been opened. */
  openings?: ReadonlyMap<string, Opening>;
  closed?: boolean;
}

export function summarise(program: Program, state: RunState, { openings, closed }: Presentation = {}): RunSummary {
  const standing = liveSteps(program, state);
  const live = closed ? [] : standing;
  const gates = live.flatMap(({ id, stage, node }) => {
    const text = state.halt ? undefined : openings?.get(id)?.text;
    return node.kind === 'gate' && text ? [{ id, stage, choices: node.choices, text }] : [];
  });
  const results = { ...resultsOf(mainStage(program), state.main), ...resultsOf(postStage(program), state.post) };
  const known = flatten([...standing.flatMap(({ frames }) => frames), results]);
  const busy = new Map<string, StageStatus>();
  for (const { id, node, within } of live) {
    const isHeld = node.kind === 'agent' && budgetGateId(state) !== undefined;
    const isWaiting = isHeld || gates.some((gate) => gate.id === id);
    for (const name of within) if (isWaiting || !busy.has(name)) busy.set(name, isWaiting ? 'waiting' : 'running');
  }
  const { queue, pool, spaces = {} } = state.workspace;
  const host = spaces[MAIN_SPACE]?.holder?.host;
  const stages = stagesOf(program);
  const skipped = stages.filter(({ name }) => known.get(name)?.status === 'skipped');
  const passedOver = new Set(skipped.flatMap(({ node }) => stagesIn(node)).map(({ name }) => name));
  const statusOf = (name: string) =>
    busy.get(name) ?? known.get(name)?.status ?? (passedOver.has(name) ? 'skipped' : 'pending');
  const outcomes = stages.flatMap(({ name }) => {
    const result = statusOf(name) === 'failed' ? known.get(name) : undefined;
    return result && !result.fault && result.outcome !== 'fail' ? [[name, result.outcome] as const] : [];
  });
  return {
    version: 1,
    id: state.id,
    program: state.program,
    epoch: state.epoch,
    status: (closed && endStatus(state)) || (gates.length > 0 ? 'waiting' : 'running'),
    halting: closed ? undefined : state.halt?.status,
    stages: stages.map(({ name }) => STAGE_CODES[statusOf(name)]).join(''),
    outcomes: outcomes.length > 0 ? Object.fromEntries(outcomes) : undefined,
    steps: live
      .filter(({ node }) => node.kind !== 'gate' && !(node.kind === 'agent' && budgetGateId(state)))
      .map(({ id, stage, cursor: { setback } }) => ({ id, stage, setback: setback && { ...setback, step: id } })),
    gates,
    loops: loopsIn(mainStage(program), state.main, ''),
    reports: closed
      ? stages.flatMap(({ name, show }) => {
          const data = show && known.get(name)?.data;
          return data ? { stage: name, data } : [];
        })
      : undefined,
    worker: { queue, pool: standing.map(({ node }) => node.kind !== 'gate' && node.queue).find(Boolean) || pool, host },
    spend: state.spend,
    budgetUsd: state.budget?.usd,
    waivers: waiversIn([results]).map(({ step }) => step),
    reason: state.halt?.fault ?? (state.main.kind === 'finished' ? failureOf(state.main.result) : undefined),
  };
}

function loopsIn(stage: Stage, progress: Progress | undefined, list: string): RunSummary['loops'] {
  const { node } = stage;
  const at = progress?.kind === 'finished' && progress.restart ? progress.restart : progress;
  if (at?.kind === 'branches' && (node.kind === 'parallel' || node.kind === 'for_each')) {
    return at.branches.flatMap((branch, index) =>
      branch.progress?.kind === 'finished' ? [] : loopsIn(branchStage(node, index, at.items), branch.progress, list),
    );
  }
  if (node.kind !== 'sequence' || (at?.kind !== 'sequence' && at?.kind !== 'finished')) return [];
  const id = at.kind === 'sequence' ? at.id : list;
  const spent = Object.entries(at.loops ?? {}).flatMap(([name, { used }]) => {
    const max = own(node.loops, name)?.max;
    return used > 0 && max ? { list: id, name, used, max } : [];
  });
  return at.kind === 'sequence' ? [...spent, ...loopsIn(childStage(stage, at), at.child, id)] : spent;
}

function failureOf(result: Result): RunSummary['reason'] {
  if (result.status !== 'failed') return undefined;
  const { step, outcome, data, fault } = result;
  if (fault) return { ...fault, step };
  const inner = nestedResults(result)
    .flatMap((results) => Object.values(results))
    .find((each) => each.step === step);
  return (inner && failureOf(inner)) ?? { step, outcome, data };
}
