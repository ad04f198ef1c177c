import { childId, loopOf } from '../../workflows/interpreter/sequence.ts';
import { UsageError } from '../program/errors.ts';
import { type Node, type Program, type Route, type Sequence, type Stage } from '../program/program.ts';
import type { RunContext, Spec } from '../program/specs.ts';
import { namesIn, type StepId } from '../program/state.ts';
import { placeValues } from '../templates/render.ts';
import { memoryStore } from './inspect.ts';
import { previewStep, type StepPreview } from './preview-step.ts';
import type { Session } from './session.ts';
import { requireExecution } from './view.ts';

/** The shape of a run's frozen program, without its text. */
export interface Outline {
  stages: OutlineStage[];
  post: OutlineStage[];
}

export interface OutlineStage {
  name: string;
  /** The names in its steps' ids, such as `baseline/checks` for `baseline.checks`. */
  path: string;
  kind: Node['kind'];
  isConditional: boolean;
  /** Added by the compiler. */
  internal?: boolean;
  routes: OutlineRoute[];
  stages: OutlineStage[];
}

export interface OutlineRoute extends Pick<Route, 'goto'> {
  outcome: string;
  loop?: { name: string; max: number };
}

export type AgentPreview = Extract<StepPreview, { type: 'agent' }>;

export const programOf = async (session: Session, id: string) =>
  session.store.run(id).get<Program>((await requireExecution(session, id)).summary.program);

export const containerOf = (node: Node) => (node.kind === 'for_each' ? node.body : 'stages' in node ? node : undefined);

function outline(node: Node, parent: StepId): OutlineStage[] {
  const list = containerOf(node);
  return (list?.stages ?? []).map((stage) => {
    const id = childId(parent, stage.name, 1);
    return {
      name: stage.name,
      path: namesIn(id).join('/'),
      kind: stage.node.kind,
      isConditional: stage.when !== undefined,
      internal: stage.internal,
      routes: list?.kind === 'sequence' ? routesOf(stage, list) : [],
      stages: outline(stage.node, id),
    };
  });
}

const routesOf = ({ on }: Stage, list: Sequence): OutlineRoute[] =>
  Object.entries(on).map(([outcome, { goto, loop }]) => ({
    outcome,
    goto,
    loop: loop === undefined ? undefined : { name: loop, max: loopOf(list, loop).max },
  }));

export async function outlineRun(session: Session, id: string): Promise<Outline> {
  const { main, post } = await programOf(session, id);
  return { stages: outline(main, ''), post: outline(post, 'post#1') };
}

const everyStage = (node: Node): Stage[] =>
  containerOf(node)?.stages.flatMap((stage) => [stage, ...everyStage(stage.node)]) ?? [];

/** An agent stage's role and first prompt as the run froze them, with `<name>` for what only a step can know. */
export async function previewAgent(session: Session, id: string, stage: string): Promise<AgentPreview> {
  const store = session.store.run(id);
  const [program, manifest] = await Promise.all([programOf(session, id), store.manifest()]);
  const node = [program.main, program.post].flatMap(everyStage).find(({ name }) => name === stage)?.node;
  if (node?.kind !== 'agent') throw new UsageError(`Run ${id} has no agent stage "${stage}".`);
  const [spec, context] = await Promise.all([store.get<Spec>(node.spec), store.get<RunContext>(program.context)]);
  const cwd = manifest.site.dir;
  const values = { var: context.variables, place: placeValues({ ...manifest, projectDir: cwd }) };
  return (await previewStep(node, {
    store: memoryStore({ values: [spec] }),
    values,
    projectDir: cwd,
    cwd,
  })) as AgentPreview;
}
