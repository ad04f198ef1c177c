import { doubtsAbout, waiverAt } from '../../src/program/evidence.ts';
import type { StepData } from '../../src/program/specs.ts';
import { listPaths } from '../../src/workspace/git.ts';
import type { StepContext } from '../step-context.ts';

const MAX_REASON = 200;

/** Says why the tree is stale, if it is. */
export async function staleness({ store, call, workspace }: StepContext, requires: string[], tree: string) {
  const doubts = doubtsAbout(tree, requires, call.scope.stages, await store.recordReader()());
  const lines = doubts.map(async ({ stage, why, saw }) => {
    const changed = saw && workspace ? listPaths(await workspace.changes(saw, tree)) : '';
    return `"${stage}" ${why}${changed && `: ${changed}`}.`;
  });
  return (await Promise.all(lines)).join('\n') || undefined;
}

/** A line for each waiver in the run, with who gave it and why. */
export async function describeWaivers({ store, call }: StepContext) {
  const record = await store.recordReader()();
  const lines = call.scope.waivers.map(async ({ step, gate }) => {
    const answer = waiverAt(gate, record);
    const reason =
      answer &&
      (await store.get<StepData>(answer.data)).feedback
        .replace(/[\s\0]+/g, ' ')
        .trim()
        .slice(0, MAX_REASON);
    return `${step}, by ${answer?.by ?? "the pipeline's own route"}${reason ? ` (${reason})` : ''}`;
  });
  return Promise.all(lines);
}
