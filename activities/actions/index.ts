import type { ActionSpec } from '../../src/program/specs.ts';
import type { Work } from '../process-step.ts';
import { commit } from './commit.ts';
import { confirmFix } from './confirm-fix.ts';
import { merge, report } from './findings.ts';
import { handoff } from './handoff.ts';
import { mergeItem, openItem } from './items.ts';
import { pullRequest } from './pull-request.ts';
import { readChanges } from './read-changes.ts';
import { readPlanFile } from './read-plan.ts';
import { reset, worktree } from './worktree.ts';

const actions: { [Kind in ActionSpec['kind']]: Work<Extract<ActionSpec, { kind: Kind }>> } = {
  commit,
  pr: pullRequest,
  handoff,
  read_plan: readPlanFile,
  read_changes: readChanges,
  merge_findings: merge,
  confirm_fix: confirmFix,
  review_report: report,
  reset,
  worktree,
  open_item: openItem,
  merge_item: mergeItem,
};

const actionFor = ({ kind }: ActionSpec) => actions[kind] as Work<ActionSpec>;

/** Work that the engine does itself. */
export const actionWork: Work<ActionSpec> = {
  label: (step) => actionFor(step.spec).label(step),
  run: (step, attend) => actionFor(step.spec).run(step, attend),
};
