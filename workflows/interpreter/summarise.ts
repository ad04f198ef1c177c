import { own } from '../../src/program/own.ts';
import { stagesOf, type Digest, type Program } from '../../src/program/program.ts';
import type { Result, RunState, StageStatus } from '../../src/program/state.ts';
import { STAGE_CODES, type RunSummary } from '../../src/program/summary.ts';
import { liveSteps, mainStage, postStage, resultsOf, waiversIn } from './live-steps.ts';
import { endStatus } from './run.ts';

export interface Presentation {
  /** The text of each gate that has been opened. */
  gateTexts?: ReadonlyMap<string, Digest>;
  closed?: boolean;
}

export function summarise(program: Program, state: RunState, { gateTexts, closed }: Presentation = {}): RunSummary {
  const live = closed ? [] : liveSteps(program, state);
  const gates = live.flatMap(({ id, stage, node }) => {
    const text = state.halt ? undefined : gateTexts?.get(id);
    return node.kind === 'gate' && text ? [{ id, stage, choices: node.choices, text }] : [];
  });
  const results = { ...resultsOf(mainStage(program), state.main), ...resultsOf(postStage(program), state.post) };
  const busy = new Map<string | undefined, StageStatus>(live.map(({ top }) => [top, 'running']));
  for (const { id, top } of live) if (gates.some((gate) => gate.id === id)) busy.set(top, 'waiting');
  const statusOf = (name: string) => busy.get(name) ?? own(results, name)?.status ?? 'pending';
  return {
    version: 1,
    id: state.id,
    program: state.program,
    epoch: state.epoch,
    status: (closed && endStatus(state)) || (gates.length > 0 ? 'waiting' : 'running'),
    halting: closed ? undefined : state.halt?.status,
    stages: stagesOf(program)
      .map(({ name }) => STAGE_CODES[statusOf(name)])
      .join(''),
    steps: live
      .filter(({ node }) => node.kind !== 'gate')
      .map(({ id, stage, cursor: { setback } }) => ({ id, stage, setback: setback && { ...setback, step: id } })),
    gates,
    spend: state.spend,
    waivers: waiversIn([results]),
    reason: state.halt?.fault ?? (state.main.kind === 'finished' ? failureOf(state.main.result) : undefined),
  };
}

function failureOf(result: Result): RunSummary['reason'] {
  if (result.status !== 'failed') return undefined;
  const { step, outcome, data, fault } = result;
  if (fault) return { ...fault, step };
  const inner = result.inner?.flatMap((results) => Object.values(results)).find((each) => each.step === step);
  return (inner && failureOf(inner)) ?? { step, outcome, data };
}
