import { UsageError } from '../program/errors.ts';
import { suggest } from '../templates/suggest.ts';
import { outlineRun, type OutlineStage } from './outline.ts';
import type { Session } from './session.ts';

/** One of the user's stages, and its place among the others. */
export interface ListedStage extends Pick<OutlineStage, 'name' | 'kind'> {
  /** The containers that it is in, outermost first. */
  within: string[];
}

/** The stages of `RunView.stages`, in the same order. A for-each's own stages are not among them. */
export async function listStages(session: Session, id: string): Promise<ListedStage[]> {
  const { stages, post } = await outlineRun(session, id);
  return listed([...stages, ...post], []);
}

const listed = (outline: OutlineStage[], within: string[]): ListedStage[] =>
  outline.flatMap(({ name, kind, internal, stages }) => {
    const inside = kind === 'for_each' ? [] : stages;
    return internal ? listed(inside, within) : [{ name, kind, within }, ...listed(inside, [...within, name])];
  });

export async function requireStage(session: Session, id: string, stage: string) {
  const names = (await listStages(session, id)).map(({ name }) => name);
  if (!names.includes(stage))
    throw new UsageError(`Run ${id} has no stage "${stage}".${suggest(stage, names)} See them: gatewalk status ${id}`);
}
