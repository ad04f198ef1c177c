import { doubtsAbout, waiverAt } from '../../src/program/evidence.ts';
import { shortId } from '../../src/program/state.ts';
import type { StepData } from '../../src/program/specs.ts';
import { nestedResults, type Result } from '../../src/program/state.ts';
import type { RunStore } from '../../src/store/store.ts';
import { toText, valueAt } from '../../src/templates/render.ts';
import { listPaths } from '../../src/workspace/git.ts';
import type { StepContext } from '../step-context.ts';

const MAX_REASON = 200;

/** The record as far back as the ends of these steps, which in a long run is little of it. */
async function recordOf(store: RunStore, steps: (string | undefined)[]) {
  const unseen = new Set(steps.filter(Boolean));
  return store.recordSince((entry) => {
    if (entry.type === 'step_ended' || entry.type === 'gate_answered') unseen.delete(entry.step);
    return unseen.size === 0;
  });
}

function stepsOf(result: Result | undefined): (string | undefined)[] {
  if (!result || result.status === 'skipped') return [];
  if (result.status !== 'passed' || !(result.inner || result.items)) return [result.step, result.waivedBy];
  return nestedResults(result).flatMap((results) => Object.values(results).flatMap(stepsOf));
}

/** Says why the tree is stale, if it is. */
export async function staleness({ store, call, workspace }: StepContext, requires: string[], tree: string) {
  const record = await recordOf(store, Object.values(call.scope.stages).flatMap(stepsOf));
  const doubts = doubtsAbout(tree, requires, call.scope.stages, record);
  const lines = doubts.map(async ({ stage, why, saw }) => {
    const changed = saw && workspace ? listPaths(await workspace.changes(saw, tree)) : '';
    return `"${stage}" ${why}${changed && `: ${changed}`}.`;
  });
  return (await Promise.all(lines)).join('\n') || undefined;
}

const short = (text: string) =>
  text
    .replace(/[\s\0]+/g, ' ')
    .trim()
    .slice(0, MAX_REASON);

/** For each waiver in the run: a line with who gave it and why, and the findings that it let through. */
export async function describeWaivers({ store, call }: StepContext) {
  const record = await recordOf(
    store,
    call.scope.waivers.flatMap(({ step, gate }) => [step, gate]),
  );
  const waivers = call.scope.waivers.map(async ({ step, gate, item }) => {
    const answer = waiverAt(gate, record);
    const reason = answer && short((await store.get<StepData>(answer.data)).feedback);
    const title = item && short(toText(valueAt(await store.get(item), ['title'])));
    const ending = record
      .filter((entry) => entry.type === 'step_ended')
      .findLast((entry) => entry.step === step)?.ending;
    const said = ending?.kind === 'outcome' && ending.data ? (await store.get<StepData>(ending.data)).outputs : {};
    const where = shortId(step) + (title ? ` of "${title}"` : '');
    return {
      line: `${where}, by ${answer?.by ?? "the pipeline's own route"}${reason ? ` (${reason})` : ''}`,
      findings: [said.findings ?? said.issues ?? []].flat().map((finding) => short(toText(finding))),
    };
  });
  return Promise.all(waivers);
}
