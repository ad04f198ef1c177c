import { own } from '../../src/program/own.ts';
import type { Loop, Route, Sequence, Stage } from '../../src/program/program.ts';
import { namesIn } from '../../src/program/state.ts';
import type {
  Cursor,
  Entry,
  EscalationReason,
  Finished,
  Note,
  Progress,
  Result,
  Results,
  SequenceCursor,
} from '../../src/program/state.ts';
import { countRound, FRESH_COUNTER, roundSignature } from './loops.ts';
import { startStep } from './step.ts';

export type Enter = (stage: Stage, entry: Entry) => Cursor;

/** A sequence between two stages. */
type Between = Omit<SequenceCursor, 'stage' | 'child' | 'escalation'>;

/** A stage that has just finished, and where it stands. */
interface Exit {
  list: Sequence;
  enter: Enter;
  index: number;
  stage: Stage;
  result: Result;
  notes: Note[];
  hasFeedback: boolean;
  /** The gate at which a person chose the way on. */
  decidedAt?: string;
  /** Makes the cursor that a resume goes on from, should the list fail here. */
  restart: (between: Between) => SequenceCursor;
}

const DEFAULT_ROUTES: Record<string, Route> = { waive: { goto: 'next' } };

/** A name such as `release.build:planner` loses what the path already says. */
export function childId(parent: string, name: string, round: number) {
  const short = namesIn(parent).reduce((rest, above) => {
    return rest.startsWith(`${above}.`) || rest.startsWith(`${above}:`) ? rest.slice(above.length + 1) : rest;
  }, name);
  return `${parent && `${parent}/`}${short}#${round}`;
}

export function locate(list: Sequence, name: string) {
  const index = list.stages.findIndex((stage) => stage.name === name);
  const stage = list.stages[index];
  if (!stage) throw new Error(`The program has no stage "${name}"`);
  return { index, stage };
}

export function loopOf(list: Sequence, name: string): Loop {
  const loop = own(list.loops, name);
  if (!loop) throw new Error(`The program has no loop "${name}"`);
  return loop;
}

export function startSequence(list: Sequence, { id, notes }: Entry, enter: Enter): Cursor {
  const [first] = list.stages;
  if (!first) throw new Error('A list needs a stage');
  return visit({ id, rounds: {}, loops: {}, results: {}, skip: [], kind: 'sequence' }, first, notes, enter);
}

/** Starts the next round of a stage. */
export function visit(
  at: Between,
  stage: Stage,
  notes: Note[],
  enter: Enter,
  how?: Pick<Entry, 'continues' | 'resetTo'>,
): SequenceCursor {
  const round = (own(at.rounds, stage.name) ?? 0) + 1;
  const child = enter(stage, { id: childId(at.id, stage.name, round), round, notes, ...how });
  return { ...at, stage: stage.name, child, escalation: undefined, rounds: { ...at.rounds, [stage.name]: round } };
}

/** Moves on once the current stage, or the gate of its spent loop, has finished. */
export function continueSequence(list: Sequence, cursor: SequenceCursor, child: Finished, enter: Enter): Progress {
  const { index, stage } = locate(list, cursor.stage);
  if (child.result.fault) {
    const at = cursor.escalation ? cursor : record(cursor, stage, child.result);
    return fail(at, child.result, { ...cursor, child: child.restart ?? cursor.child });
  }
  if (cursor.escalation) return afterEscalation({ list, enter, index, stage }, cursor, cursor.escalation, child);

  // A condition that passes over failed work does not make it good.
  const earlier = own(cursor.results, stage.name);
  if (child.result.status === 'skipped') {
    const at = earlier?.status === 'failed' ? cursor : record(cursor, stage, child.result);
    return forward({ list, enter }, at, index + 1, child.notes);
  }

  const { result } = child;
  const at = { ...record(cursor, stage, result), latest: child.latest ?? noteOf(result, stage) ?? cursor.latest };
  const given = 'entry' in cursor.child ? cursor.child.entry.notes : [];
  const restart = (from: Between) =>
    child.restart
      ? { ...cursor, ...from, child: child.restart }
      : visit({ ...from, latest: cursor.latest }, stage, given, enter);
  const exit = { list, enter, index, stage, result, notes: child.notes, restart, hasFeedback: hasFeedback(child) };
  const route = result.status === 'waived' ? undefined : own(stage.on, result.outcome);
  if (!route) return follow(exit, at, { goto: result.status === 'failed' ? 'fail' : 'next' });
  return route.loop === undefined ? follow(exit, at, route) : spendRound(exit, at, route, route.loop, child.findings);
}

const hasFeedback = ({ result, notes }: Finished) => notes.some(({ step }) => step === result.step);

function spendRound(exit: Exit, from: Between, route: Route, name: string, findings: string[] = []): Progress {
  const { list, index, result } = exit;
  const loop = loopOf(list, name);
  const target = typeof route.goto === 'string' ? index : locate(list, route.goto.stage).index;
  const cycle = list.stages.slice(Math.min(target, index), Math.max(target, index) + 1);
  const signature = result.status === 'failed' ? roundSignature(cycle, from.results, result) : undefined;
  const { counter, refusal } = countRound(loop, own(from.loops, name) ?? FRESH_COUNTER, { signature, findings });
  const at = { ...from, loops: { ...from.loops, [name]: counter } };
  if (!refusal) return follow(exit, at, route);
  if (loop.exhausted === 'ask') return escalate(exit, at, { loop: name, reason: refusal });
  if (loop.exhausted === 'continue') return follow(exit, at, { goto: 'next' });
  // Asked again about the same work, an agent could pass it by luck, and a commit would be as stale.
  // So a resume takes the jump, once.
  const isSettled = exit.stage.node.kind === 'agent' || result.outcome === 'stale';
  const jumped = isSettled && target < index ? follow(exit, at, route) : undefined;
  return follow(jumped?.kind === 'sequence' ? { ...exit, restart: () => jumped } : exit, at, { goto: 'fail' });
}

type Escalation = { loop: string; reason: EscalationReason };

function escalate(
  { stage, notes }: Pick<Exit, 'stage' | 'notes'>,
  at: Between,
  escalation: Escalation,
): SequenceCursor {
  const key = `/${escalation.loop}`;
  const round = (own(at.rounds, key) ?? 0) + 1;
  const parent = childId(at.id, stage.name, own(at.rounds, stage.name) ?? 1);
  const child = startStep({ id: childId(parent, escalation.loop, round), round, notes });
  return { ...at, stage: stage.name, child, escalation, rounds: { ...at.rounds, [key]: round } };
}

function afterEscalation(
  place: Pick<Exit, 'list' | 'enter' | 'index' | 'stage'>,
  cursor: SequenceCursor,
  escalation: Escalation,
  answer: Finished,
): Progress {
  const result = own(cursor.results, place.stage.name) ?? answer.result;
  const restart = (at: Between) => escalate({ ...place, notes: answer.notes }, at, escalation);
  const { step, outcome: choice, data } = answer.result;
  const route = own(loopOf(place.list, escalation.loop).on, choice) ?? own(DEFAULT_ROUTES, choice);
  // A choice such as "simplify" is an instruction, also without words.
  const isSilent = data && choice !== 'retry' && typeof route?.goto === 'object' && !hasFeedback(answer);
  const notes = isSilent ? [...answer.notes, { step, outcome: choice, data, fromPerson: true }] : answer.notes;
  const exit = { ...place, result, notes, restart, hasFeedback: hasFeedback(answer), decidedAt: step };
  const again = own(place.stage.on, result.outcome);
  if (choice !== 'retry') return follow(exit, cursor, route ?? { goto: 'fail' });
  const renewed = { ...cursor, loops: { ...cursor.loops, [escalation.loop]: { ...FRESH_COUNTER, used: 1 } } };
  return follow(exit, renewed, route ?? again ?? { goto: 'fail' });
}

function follow(exit: Exit, from: Between, route: Route): Progress {
  const { list, index, stage, result } = exit;
  const loops = Object.fromEntries(Object.entries(from.loops).filter(([name]) => !route.renew?.includes(name)));
  const at = { ...from, loops, skip: route.skip ?? from.skip };
  if (route.goto === 'fail' || (route.needsFeedback && !exit.hasFeedback))
    return fail(record(at, stage, { ...result, status: 'failed' }), result, exit.restart(at));

  // A person who picks one of a gate's own choices is deciding, not waving failed work through.
  const decided = stage.node.kind === 'gate' && result.outcome !== 'reject';
  const settled = (status: Result['status']) =>
    result.status === 'failed'
      ? record(at, stage, {
          ...result,
          status: decided ? 'passed' : status,
          waivedBy: status === 'waived' ? exit.decidedAt : undefined,
        })
      : at;
  if (route.goto === 'next') return forward(exit, settled('waived'), index + 1, exit.notes);
  if (route.goto === 'end') return pass(list, passOver(settled('waived'), list.stages.slice(index + 1)), exit.notes);

  const target = locate(list, route.goto.stage);
  const findings = noteOf(result, stage);
  const told = findings && !exit.notes.some((note) => note.step === findings.step) ? [findings] : [];
  const continues = route.continueConversation ? own(at.results, target.stage.name)?.step : undefined;
  const resetTo = route.reset && childId(at.id, route.reset, 1);
  const ahead = target.index > index ? passOver(settled('failed'), list.stages.slice(index + 1, target.index)) : at;
  return visit(ahead, target.stage, [...told, ...exit.notes], exit.enter, { continues, resetTo });
}

function forward({ list, enter }: Pick<Exit, 'list' | 'enter'>, from: Between, index: number, notes: Note[]): Progress {
  let at = from;
  for (const stage of list.stages.slice(index)) {
    if (!at.skip.includes(stage.name)) return visit(at, stage, notes, enter);
    at = { ...passOver(at, [stage]), skip: at.skip.filter((name) => name !== stage.name) };
  }
  return pass(list, at, notes);
}

/** Marks as skipped those of the stages that have never run. */
function passOver(at: Between, stages: Stage[]): Between {
  const skipped = stages.map(({ name }) => [name, { step: childId(at.id, name, 0), outcome: '', status: 'skipped' }]);
  return { ...at, results: { ...Object.fromEntries(skipped), ...at.results } };
}

function record<T extends Between>(at: T, stage: Stage, result: Result): T {
  return { ...at, results: { ...at.results, [stage.name]: result } };
}

function noteOf({ step, outcome, data }: Result, stage: Stage): Note | undefined {
  return data === undefined ? undefined : { step, outcome, data, fromPerson: stage.node.kind === 'gate' };
}

/** Whatever still stands as failed when its list passes was let through by a route, and is recorded as waived. */
function pass({ standsFor }: Sequence, at: Between, notes: Note[]): Finished {
  const results = Object.entries(at.results).map(([name, result]) => [
    name,
    result.status === 'failed' ? { ...result, status: 'waived' } : result,
  ]);
  const inner: Results = Object.fromEntries(results);
  const main = standsFor === undefined ? undefined : own(inner, standsFor);
  const result: Result =
    main?.status === 'waived'
      ? { ...main, inner }
      : { step: at.id, outcome: 'pass', status: 'passed', data: main?.data, inner };
  const loops = Object.fromEntries(Object.entries(at.loops).map(([name, { used }]) => [name, { used }]));
  return { kind: 'finished', result, notes, loops, rounds: at.rounds, latest: at.latest };
}

function fail(at: Between, cause: Result, restart: SequenceCursor): Finished {
  const { step, data, tree, signature, fault } = cause;
  const result: Result = { step, data, tree, signature, fault, outcome: 'fail', status: 'failed', inner: at.results };
  return { kind: 'finished', result, notes: [], restart };
}
