import { UsageError } from '../../src/program/errors.ts';
import { own } from '../../src/program/own.ts';
import type { Program, Stage } from '../../src/program/program.ts';
import type { Cursor, Progress, RunState, SequenceCursor } from '../../src/program/state.ts';
import { mainStage, resultsOf } from './live-steps.ts';
import { mapSteps } from './map-steps.ts';
import { visit } from './sequence.ts';
import { enter } from './tree.ts';

export interface Reopening {
  /** A stage of the top-level list to go back to. */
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
  const main = from === undefined ? carryOver(program, next, cursor) : rewind(next, closed.main, cursor, from, resetTo);
  return { ...state, main: forgive(main), post: undefined };
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const forgive = (cursor: Cursor) => mapSteps(cursor, (step) => ({ ...step, faults: 0, setback: undefined }));
const find = ({ main }: Program, name: string) => main.stages.find((stage) => stage.name === name);

function standing(main: Progress): SequenceCursor | undefined {
  const cursor = main.kind === 'finished' ? main.restart : main;
  return cursor?.kind === 'sequence' ? cursor : undefined;
}

function carryOver(program: Program, next: Program, cursor: SequenceCursor | undefined): Cursor {
  if (!cursor) throw new UsageError('The run has passed. Name a stage to repeat with --from.');
  const [before, stage] = [find(program, cursor.stage), find(next, cursor.stage)];
  if (!stage) {
    throw new UsageError(
      `The run stands at "${cursor.stage}", which the pipeline no longer has. Name a stage with --from.`,
    );
  }
  requireReached(next, cursor, stage);
  const fits = cursor.escalation
    ? same(before?.on, stage.on)
    : same([before?.node, before?.when], [stage.node, stage.when]);
  return fits ? cursor : visit(cursor, stage, 'entry' in cursor.child ? cursor.child.entry.notes : [], enter);
}

function rewind(
  program: Program,
  main: Progress,
  cursor: SequenceCursor | undefined,
  from: string,
  resetTo?: string,
): Cursor {
  const stage = find(program, from);
  const { stages } = program.main;
  if (!stage || stage.internal) {
    const names = stages.filter(({ internal }) => !internal).map(({ name }) => name);
    throw new UsageError(`"${from}" is not a stage. The stages are ${names.join(', ')}.`);
  }
  const rounds = cursor?.rounds ?? (main.kind === 'finished' ? main.rounds : undefined) ?? {};
  const earlier = new Set(stages.slice(0, stages.indexOf(stage)).map(({ name }) => name));
  const kept = Object.entries(resultsOf(mainStage(program), main)).filter(([name]) => earlier.has(name));
  const at = {
    kind: 'sequence' as const,
    id: '',
    rounds,
    loops: cursor?.loops ?? {},
    results: Object.fromEntries(kept),
    skip: [],
  };
  if (cursor && earlier.has(cursor.stage)) {
    throw new UsageError(`The run has not got past "${cursor.stage}", so it cannot go on from "${from}".`);
  }
  requireReached(program, at, stage);
  return visit(at, stage, [], enter, { resetTo });
}

/** Going on from behind a stage that never ran would let the run pass without it. */
function requireReached({ main }: Program, { results }: Pick<SequenceCursor, 'results'>, stage: Stage) {
  const missed = main.stages.slice(0, main.stages.indexOf(stage)).find(({ name }) => !own(results, name));
  if (missed) throw new UsageError(`"${missed.name}" has never run. Resume with --from ${missed.name}.`);
}
