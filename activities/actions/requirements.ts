import { doubtsAbout, waiverAt } from '../../src/program/evidence.ts';
import { ITEM_STAGES } from '../../src/program/program.ts';
import type { StepData } from '../../src/program/specs.ts';
import { toText, valueAt } from '../../src/templates/render.ts';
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

const short = (text: string) =>
  text
    .replace(/[\s\0]+/g, ' ')
    .trim()
    .slice(0, MAX_REASON);

/** For each waiver in the run: a line with who gave it and why, and the findings that it let through. */
export async function describeWaivers({ store, call }: StepContext) {
  const record = await store.recordReader()();
  const waivers = call.scope.waivers.map(async ({ step, gate, item }) => {
    const answer = waiverAt(gate, record);
    const reason = answer && short((await store.get<StepData>(answer.data)).feedback);
    const title = item && short(toText(valueAt(await store.get(item), ['title'])));
    const ending = record
      .filter((entry) => entry.type === 'step_ended')
      .findLast((entry) => entry.step === step)?.ending;
    const said = ending?.kind === 'outcome' && ending.data ? (await store.get<StepData>(ending.data)).outputs : {};
    const where = step.replace(new RegExp(`${ITEM_STAGES.work}#\\d+/`), '') + (title ? ` of "${title}"` : '');
    return {
      line: `${where}, by ${answer?.by ?? "the pipeline's own route"}${reason ? ` (${reason})` : ''}`,
      findings: [said.findings ?? said.issues ?? []].flat().map((finding) => short(toText(finding))),
    };
  });
  return Promise.all(waivers);
}
