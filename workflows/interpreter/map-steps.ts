import type { Cursor, StepCursor } from '../../src/program/state.ts';

/** Changes every live step under a cursor. */
export function mapSteps(cursor: Cursor, change: (step: StepCursor) => StepCursor): Cursor {
  if (cursor.kind === 'step') return change(cursor);
  if (cursor.kind !== 'branches') return { ...cursor, child: mapSteps(cursor.child, change) };
  const branches = cursor.branches.map((branch) =>
    branch.progress && branch.progress.kind !== 'finished'
      ? { ...branch, progress: mapSteps(branch.progress, change) }
      : branch,
  );
  return { ...cursor, branches };
}
