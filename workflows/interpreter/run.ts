import { CORRECTIONS, FEEDBACK, type Report, type RunEvent, type StepCall } from '../../src/program/messages.ts';
import { advances, type Program } from '../../src/program/program.ts';
import {
  addSpend,
  areOfDifferentItems,
  NO_SPEND,
  type Halt,
  type Note,
  type RunState,
} from '../../src/program/state.ts';
import { afterBudgetAnswer, budgetGateId, budgetLeft } from './budget.ts';
import { flatten, liveSteps, mainStage, postStage, waiversIn, type LiveStep } from './live-steps.ts';
import { deliver, enter } from './tree.ts';

const MAX_CORRECTIONS = 20;

export function initialState(
  program: Program,
  given: Pick<RunState, 'id' | 'program' | 'headless' | 'workspace' | 'budget'>,
): RunState {
  const main = enter(mainStage(program), { id: '', round: 1, notes: [] });
  return { version: 1, ...given, epoch: 1, main, spend: NO_SPEND, feedback: [], corrections: [] };
}

/** The one function that advances a run. What should then be going on is given by `wantedCalls`. */
export function transition(program: Program, state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case 'report':
      return afterReport(program, state, event.report, event.at);
    case 'placed': {
      const { [event.name]: _, ...others } = state.workspace.spaces ?? {};
      const spaces = event.space ? { ...others, [event.name]: event.space } : others;
      return { ...state, workspace: { ...state.workspace, spaces } };
    }
    case 'cancel':
      return { ...state, halt: { status: 'cancelled', drain: false } };
    case 'pause':
      return { ...state, halt: pauseOver(state.halt, !event.now) };
    case 'proceed':
      return state.halt?.drain && !state.halt.fault ? { ...state, halt: undefined } : state;
  }
}

const pauseOver = (halt: Halt | undefined, drain: boolean): Halt => ({
  status: 'paused',
  ...halt,
  drain: drain && (halt?.drain ?? true),
});

function afterReport(program: Program, before: RunState, report: Report, at: number): RunState {
  if (report.run !== before.id) return before;
  const state =
    report.step === budgetGateId(before) ? afterBudgetAnswer(before, report) : advance(program, before, report, at);
  const note = correctionIn(report);
  return haltIfStalled(program, {
    ...state,
    spend: addSpend(state.spend, report.spend),
    workspace: { ...state.workspace, tree: (report.lane ? undefined : report.tree) ?? state.workspace.tree },
    feedback: note?.fromPerson ? [...state.feedback, note] : state.feedback,
    corrections: note ? [...state.corrections, note].slice(-MAX_CORRECTIONS) : state.corrections,
  });
}

/** A person's words, or what a step said as it failed. Only a gate's report says whether it has feedback. */
function correctionIn(report: Report): Note | undefined {
  if (report.kind !== 'outcome' || !report.data) return undefined;
  const { step, outcome, data, hasFeedback } = report;
  return (hasFeedback ?? !advances(outcome)) ? { step, outcome, data, fromPerson: hasFeedback ?? false } : undefined;
}

function advance(program: Program, state: RunState, report: Report, at: number): RunState {
  if (state.main.kind === 'finished') {
    if (!state.post || state.post.kind === 'finished') return state;
    return { ...state, post: deliver(postStage(program), state.post, report, at) };
  }
  const main = deliver(mainStage(program), state.main, report, at);
  if (main.kind !== 'finished' || program.post.stages.length === 0) return { ...state, main };
  // A run ends at most once in an epoch, so the epoch keeps these ids apart.
  return { ...state, main, post: enter(postStage(program), { id: `post#${state.epoch}`, round: 1, notes: [] }) };
}

/** Pauses a run that cannot go on without a person, and has no gate to ask at. */
export function haltIfStalled(program: Program, state: RunState): RunState {
  for (const { id, cursor } of state.halt ? [] : liveSteps(program, state)) {
    const fault =
      state.headless && id === budgetGateId(state) ? { cause: 'budget' as const, retryAt: undefined } : cursor.setback;
    if (fault && fault.retryAt === undefined)
      return { ...state, halt: { status: 'paused', drain: true, fault: { ...fault, step: id } } };
  }
  return state;
}

/** How the run has ended, or will have once its working steps are gone. */
export function endStatus({ main, post, halt }: RunState) {
  if (main.kind !== 'finished' || (post && post.kind !== 'finished')) return halt?.status;
  return main.result.status === 'passed' ? 'passed' : 'failed';
}

/** The steps that should be running and the gates that should be open, were the run not halted. */
export function wantedCalls(program: Program, state: RunState): StepCall[] {
  return liveSteps(program, state).map((step) => toCall(program, state, step));
}

function toCall(program: Program, state: RunState, step: LiveStep): StepCall {
  const { id, stage, node, cursor, frames, item, lane, latest, reason } = step;
  const stages = Object.fromEntries([...flatten(frames)].filter(([name]) => node.reads.includes(name)));
  return {
    ...cursor.entry,
    run: state.id,
    id,
    stage,
    node,
    attempt: cursor.attempt,
    context: program.context,
    workspace: state.workspace,
    epoch: state.epoch,
    headless: state.headless,
    lane,
    scope: {
      stages,
      item,
      latest,
      waivers: waiversIn(frames),
      feedback: node.reads.includes(FEEDBACK)
        ? state.feedback.filter((note) => !areOfDifferentItems(note.step, id))
        : undefined,
      corrections: node.reads.includes(CORRECTIONS) ? state.corrections : undefined,
    },
    notBefore: cursor.setback?.retryAt,
    reason,
    maxUsd: node.kind === 'agent' ? budgetLeft(state) : undefined,
    budget: state.budget && id === budgetGateId(state) ? { ...state.budget, spent: state.spend.usd } : undefined,
    automatic: state.headless && node.kind === 'gate' ? node.headless : undefined,
  };
}
