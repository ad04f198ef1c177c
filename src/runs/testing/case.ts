import { finalResults, flatten, liveSteps } from '../../../workflows/interpreter/live-steps.ts';
import { endStatus, initialState, transition, wantedCalls } from '../../../workflows/interpreter/run.ts';
import { summarise } from '../../../workflows/interpreter/summarise.ts';
import type { Compiled } from '../../pipeline/compile.ts';
import type { Part, Play } from '../../pipeline/test-file.ts';
import type { StepCall } from '../../program/messages.ts';
import type { RunSummary } from '../../program/summary.ts';
import { NO_RUN, type MemoryStore } from '../inspect.ts';
import { LOOP_MARK, wayOf } from './coverage.ts';
import { partName, type Script } from './script.ts';
import { createStandIn, needsOf } from './step.ts';

/** A compiled pipeline, ready for cases. */
export interface Subject {
  compiled: Compiled;
  store: MemoryStore;
  parts: Map<string, Part>;
  projectDir: string;
}

export interface Played {
  result: string;
  /** It ends with the gates that were left open. */
  path: string[];
  waivers: string[];
  /** Why it failed. */
  reason?: string;
  /** The step at which it stopped for want of a reply, and what that has to give. */
  unscripted?: { name: string; needs: string };
  /** How many plays each step was given. */
  turns: Map<string, number>;
  prompts: { name: string; text: string }[];
  /** The outcomes that came up, as `wayOf` words them. */
  ways: Set<string>;
}

/** Runs a script through the interpreter. Of the steps that could run at once, the first in the file goes first. */
export async function playCase(subject: Subject, script: Script, headless: boolean): Promise<Played> {
  const { compiled, store, parts, projectDir } = subject;
  const { program } = compiled;
  const standIn = createStandIn(compiled, store, projectDir);
  const turns = new Map<string, number>();
  const steps = new Map<string, string>();
  const isPart = (call: StepCall) => parts.has(partName(call)) && !/\/(?:when|items|reset)$/.test(call.id);

  /** The last reply is given again and again, but a person's answer only once. */
  function playFor(call: StepCall): Play | undefined {
    if (call.automatic !== undefined) return { kind: 'gate', choice: call.automatic, feedback: '' };
    const plays = (isPart(call) && script.get(partName(call))) || [];
    const next = plays[turns.get(partName(call)) ?? 0];
    return (call.node.kind === 'gate' ? next : (next ?? plays.at(-1)))?.play;
  }

  let state = initialState(program, { id: NO_RUN, program: '', headless, workspace: { queue: '' } });
  let unscripted: Played['unscripted'];
  const ways = new Set<string>();
  while (!endStatus(state)) {
    const call = wantedCalls(program, state).find((each) => each.node.kind !== 'gate' || playFor(each));
    if (!call) break;
    const [name, play] = [partName(call), playFor(call)];
    const needs = play ? undefined : needsOf(store.get(call.node.spec));
    if (needs) {
      unscripted = { name, needs };
      break;
    }
    if (isPart(call)) steps.set(call.id, name);
    if (play && call.automatic === undefined) turns.set(name, (turns.get(name) ?? 0) + 1);
    const report = { run: call.run, step: call.id, attempt: call.attempt, ...(await standIn.end(call, play)) };
    state = transition(program, state, { type: 'report', report, at: 0 });
    if (report.kind === 'outcome' && isPart(call))
      ways.add(wayOf(call.reason ? name.replace(/.*\//, LOOP_MARK) : name, report.outcome));
    // A container's outcome is in no report.
    const results = [finalResults(program, state), ...liveSteps(program, state).map(({ frames }) => flatten(frames))];
    for (const [stage, { outcome, fault }] of results.flatMap((each) => [...each]))
      if (!fault) ways.add(wayOf(stage, outcome));
  }

  const { waivers, reason } = summarise(program, state);
  const nameOf = (step: string) => steps.get(step) ?? step;
  const open = endStatus(state) ? [] : wantedCalls(program, state).filter(isPart);
  return {
    result: endStatus(state) ?? 'waiting',
    path: [...steps.values(), ...open.map(partName)],
    // An item that was given up is no step, so a case has no name for it. The path shows that it did not run.
    waivers: waivers.filter((id) => !id.endsWith(']')).map(nameOf),
    reason: reason && `"${nameOf(reason.step)}" ${explain(reason, store)}`,
    unscripted,
    turns,
    ways,
    prompts: [...standIn.prompts].map(([step, text]) => ({ name: nameOf(step), text })),
  };
}

const explain = (reason: NonNullable<RunSummary['reason']>, store: MemoryStore) =>
  'outcome' in reason ? `ended in "${reason.outcome}".` : `gave no outcome. ${store.get<string>(reason.detail ?? '')}`;
