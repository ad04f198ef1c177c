import { childId } from '../../workflows/interpreter/sequence.ts';
import { UsageError } from '../program/errors.ts';
import { namesIn, type StepId } from '../program/state.ts';
import { suggest } from '../templates/suggest.ts';
import { outlineRun, type OutlineStage } from './outline.ts';
import type { Session } from './session.ts';

/** One of the user's stages, and its place among the others. */
export interface ListedStage extends Pick<OutlineStage, 'name' | 'kind'> {
  /** Its name in a step's id, which leaves out that of the pipeline that it is included by. */
  ownName: string;
  /** The containers that it is in, outermost first. */
  within: string[];
}

/** The stages of `RunView.stages`, in the same order. A for-each's own stages are not among them. */
export async function listStages(session: Session, id: string): Promise<ListedStage[]> {
  const { stages, post } = await outlineRun(session, id);
  return listed([...stages, ...post], [], '');
}

const listed = (outline: OutlineStage[], within: string[], parent: StepId): ListedStage[] =>
  outline.flatMap(({ name, kind, internal, stages }) => {
    const id = childId(parent, name, 1);
    const inside = listed(kind === 'for_each' ? [] : stages, internal ? within : [...within, name], id);
    return internal ? inside : [{ name, ownName: namesIn(id).at(-1) ?? name, kind, within }, ...inside];
  });

/** The innermost of the stages that a step, or a list that is under way, is of or in. */
export function stageAt(stages: ListedStage[], { id, stage }: { id: StepId; stage?: string }) {
  const named = stages.find(({ name }) => name === stage);
  if (named) return named;
  let found: ListedStage | undefined;
  for (const part of namesIn(id)) {
    const parent: string | undefined = found?.name;
    found = stages.find(({ ownName, within }) => within.at(-1) === parent && ownName === part) ?? found;
  }
  return found;
}

export async function requireStage(session: Session, id: string, stage: string) {
  const names = (await listStages(session, id)).map(({ name }) => name);
  if (!names.includes(stage))
    throw new UsageError(`Run ${id} has no stage "${stage}".${suggest(stage, names)} See them: gatewalk status ${id}`);
}
