import { UsageError } from '../../src/program/errors.ts';
import { own } from '../../src/program/own.ts';
import { stagesIn, stagesOf, type Program, type Stage } from '../../src/program/program.ts';
import type { Branch, Cursor, Entry, Progress, Results, RunState, SequenceCursor } from '../../src/program/state.ts';
import { continueBranches } from './branches.ts';
import { carryOver, requireReached, same } from './carry-over.ts';
import { mainStage, resultsOf } from './live-steps.ts';
import { mapSteps } from './map-steps.ts';
import { childId, locate, visit, type Enter } from './sequence.ts';
import { enter } from './tree.ts';

export interface Reopening {
  /** A stage to go back to. */
  from?: string;
  /** With `from`: the step before which the files were as they should be again. */
  resetTo?: string;
  /** The program to go on with, if the pipeline was read again. */
  reloaded?: Program;
}

/** The state from which a closed run goes on. Counters, results, feedback and spend all carry over. */
export function reopen(program: Program, closed: RunState, { from, resetTo, reloaded }: Reopening = {}): RunState {
  const state = { ...closed, epoch: closed.epoch + 1, halt: undefined };
  const next = reloaded ?? program;
  if (from === undefined && closed.post && closed.post.kind !== 'finished') {
    if (!same(next.post, program.post)) throw new UsageError('A post stage has changed. Resume with --frozen.');
    return { ...state, post: forgive(closed.post) };
  }
  const cursor = standing(closed.main);
  const main =
    from === undefined
      ? cursor && carryOver(program.main, next.main, cursor)
      : rewind(next, closed.main, cursor, from, resetTo);
  if (!main) throw new UsageError('The run has passed. Name a stage to repeat with --from.');
  return { ...state, main: forgive(main), post: undefined };
}

const forgive = (cursor: Cursor) => mapSteps(cursor, (step) => ({ ...step, faults: 0, setback: undefined }));

function standing(main: Progress): SequenceCursor | undefined {
  const cursor = main.kind === 'finished' ? main.restart : main;
  return cursor?.kind === 'sequence' ? cursor : undefined;
}

const holds = (stage: Stage, name: string) =>
  stage.name === name || stagesIn(stage.node).some((inner) => inner.name === name);

/** The stage that `--from` means: any that the user can see. A group's member may also be written `group.member`. */
export const stageMeant = (from: string, names: string[]) =>
  [from, from.replace(/.*\./, '')].find((each) => names.includes(each));

function rewind(
  program: Program,
  main: Progress,
  cursor: SequenceCursor | undefined,
  from: string,
  resetTo?: string,
): Cursor {
  const names = stagesOf(program).map(({ name }) => name);
  const name = stageMeant(from, names);
  if (name === undefined)
    throw new UsageError(`"${from}" is not a stage that a run can go back to. Those are ${names.join(', ')}.`);
  const rounds = cursor?.rounds ?? (main.kind === 'finished' ? main.rounds : undefined) ?? {};
  const stage = mainStage(program);
  return reenter(
    stage,
    { id: '', round: 1, notes: [], resetTo },
    {
      results: resultsOf(stage, main),
      cursor,
      rounds,
      endedAt: main.kind === 'finished' ? main.result.step : undefined,
    },
    name,
  );
}

/** What a container had got to. Without a cursor it had passed. */
interface Past {
  results: Results;
  cursor?: Cursor;
  rounds?: Record<string, number>;
  /** The step that ended the run. */
  endedAt?: string;
}

/** Enters a container at the stage `name`, with the results of all that came before, or ran beside it. */
function reenter(stage: Stage, entry: Entry, { results, cursor, rounds = {}, endedAt }: Past, name: string): Cursor {
  const { node } = stage;
  if (stage.name === name || (node.kind !== 'sequence' && node.kind !== 'parallel')) return enter(stage, entry);
  const index = node.stages.findIndex((each) => holds(each, name));
  const within =
    (inner: Cursor | undefined): Enter =>
    (member, given) =>
      reenter(
        member,
        given,
        {
          results: inner ? resultsOf(member, inner) : (own(results, member.name)?.inner ?? {}),
          cursor: inner,
          endedAt,
        },
        name,
      );

  if (node.kind === 'parallel') {
    const before = cursor?.kind === 'branches' ? cursor.branches : [];
    const branches = node.stages.map((member, place): Branch => {
      const [result, progress] = [own(results, member.name), before[place]?.progress];
      const live = progress?.kind === 'finished' ? undefined : progress;
      if (place === index)
        return {
          round: 1,
          progress: within(live)(member, { ...entry, id: childId(entry.id, member.name, 1), round: 1 }),
        };
      return result && result.status !== 'failed' && !live
        ? { round: 1, progress: { kind: 'finished', result, notes: [] } }
        : { round: 0 };
    });
    const progress = continueBranches(
      node,
      { kind: 'branches', entry: { ...entry, resetTo: undefined }, branches },
      enter,
    );
    return progress.kind === 'finished' ? enter(stage, entry) : progress;
  }

  const standingAt = cursor?.kind === 'sequence' ? cursor : undefined;
  const earlier = new Set(node.stages.slice(0, index).map((each) => each.name));
  const target = locate(node, node.stages[index]?.name ?? name).stage;
  // A run whose loop is spent stands where the loop leads, though it has got as far as the stage that failed.
  const failedThere = endedAt !== undefined && own(results, target.name)?.step === endedAt;
  if (standingAt && earlier.has(standingAt.stage) && !failedThere) {
    throw new UsageError(`The run has not got past "${standingAt.stage}", so it cannot go on from "${name}".`);
  }
  const kept = Object.fromEntries(Object.entries(results).filter(([each]) => earlier.has(each)));
  const at = {
    kind: 'sequence' as const,
    id: entry.id,
    rounds,
    loops: standingAt?.loops ?? {},
    results: kept,
    skip: [],
  };
  requireReached(node, at, target);
  const inner = standingAt?.stage === target.name && !standingAt.escalation ? standingAt.child : undefined;
  return visit(at, target, [], within(inner), { resetTo: entry.resetTo });
}
