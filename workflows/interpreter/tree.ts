import type { Report } from '../../src/program/messages.ts';
import type { Node, Stage, Step } from '../../src/program/program.ts';
import type { Cursor, Entry, Finished, PreludeCursor, Progress, SequenceCursor } from '../../src/program/state.ts';
import { branchStage, continueBranches, startBranches } from './branches.ts';
import { continueSequence, locate, loopOf, startSequence } from './sequence.ts';
import { deliverToStep, startStep } from './step.ts';

/** Starts a stage, with a reset and its condition first where there are any. */
export function enter(stage: Stage, entry: Entry): Cursor {
  if (entry.resetTo && stage.reset) return prelude('reset', entry);
  return stage.when ? prelude('when', entry) : begin(stage.node, entry);
}

function begin(node: Node, entry: Entry): Cursor {
  if (node.kind === 'sequence') return startSequence(node, entry, enter);
  if (node.kind === 'for_each') return prelude('items', entry);
  if (node.kind !== 'parallel') return startStep(entry);
  const progress = startBranches(node, entry, undefined, enter);
  if (progress.kind === 'finished') throw new Error('A parallel block needs a stage');
  return progress;
}

function prelude(purpose: PreludeCursor['purpose'], entry: Entry): Cursor {
  const child = startStep({ ...entry, id: `${entry.id}/${purpose}`, continues: undefined });
  return { kind: 'prelude', purpose, entry, child };
}

/** The stage's node, which the cursor that stands on it shows to be of one of these kinds. */
export function nodeOf<K extends Node['kind']>({ node, name }: Stage, ...kinds: K[]) {
  if (!(kinds as string[]).includes(node.kind)) throw new Error(`The state does not fit the stage "${name}"`);
  return node as Node & { kind: K };
}

export const stepOf = (stage: Stage): Step => nodeOf(stage, 'agent', 'command', 'action', 'gate');

/** What the child of a prelude or a sequence stands on. */
export function childStage(stage: Stage, cursor: PreludeCursor | SequenceCursor): Stage {
  if (cursor.kind === 'prelude') {
    const node = (cursor.purpose !== 'items' && stage[cursor.purpose]) || nodeOf(stage, 'for_each').items;
    return { name: stage.name, node, on: {} };
  }
  const list = nodeOf(stage, 'sequence');
  if (!cursor.escalation) return locate(list, cursor.stage).stage;
  return { name: cursor.stage, node: loopOf(list, cursor.escalation.loop).gate, on: {} };
}

/** Hands a report to the step that it names, and lets each container above react. */
export function deliver(stage: Stage, cursor: Cursor, report: Report, at: number): Progress {
  if (cursor.kind === 'step') return deliverToStep(stepOf(stage), cursor, report, at);
  if (cursor.kind === 'branches') {
    const node = nodeOf(stage, 'parallel', 'for_each');
    const branches = cursor.branches.map((branch, index) =>
      branch.progress && branch.progress.kind !== 'finished'
        ? { ...branch, progress: deliver(branchStage(node, index, cursor.items), branch.progress, report, at) }
        : branch,
    );
    return continueBranches(node, { ...cursor, branches }, enter);
  }
  const child = deliver(childStage(stage, cursor), cursor.child, report, at);
  if (child.kind !== 'finished') return { ...cursor, child };
  return cursor.kind === 'prelude'
    ? afterPrelude(stage, cursor, child)
    : continueSequence(nodeOf(stage, 'sequence'), cursor, child, enter);
}

function afterPrelude(stage: Stage, cursor: PreludeCursor, child: Finished): Progress {
  const { entry, purpose } = cursor;
  if (child.restart) return { ...child, restart: { ...cursor, child: child.restart } };
  if (purpose === 'reset') return enter(stage, { ...entry, resetTo: undefined });
  if (purpose === 'items') return startBranches(nodeOf(stage, 'for_each'), entry, child.items, enter);
  if (child.result.status === 'passed') return begin(stage.node, entry);
  return { kind: 'finished', result: { step: entry.id, outcome: '', status: 'skipped' }, notes: entry.notes };
}
