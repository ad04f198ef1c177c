import { loopOf } from '../../workflows/interpreter/sequence.ts';
import { InvalidPipelineError, type Problem } from '../program/problem.ts';
import type { Loop, Node, Route, Sequence, Stage } from '../program/program.ts';
import type { WorkspaceKind } from '../program/site.ts';
import type { ConditionSpec, ItemsSpec } from '../program/specs.ts';
import { placeValues } from '../templates/render.ts';
import { compileOnly, dispatchBound, memoryStore, type Bound } from './inspect.ts';
import { sketch } from './placeholders.ts';
import { previewStep, type Foresight, type StepPreview } from './preview-step.ts';
import type { RunRequest } from './request.ts';

/** What a run would do, with `<name>` for each value that only the run can know. */
export interface Preview {
  pipeline: string;
  file: string;
  workspace: WorkspaceKind;
  budgetUsd?: number;
  dispatches: Bound;
  stages: StagePreview[];
  post: StagePreview[];
  notices: string[];
  warnings: Problem[];
}

export type StagePreview = { name: string; when: string[]; routes: RoutePreview[] } & (StepPreview | ContainerPreview);

type ContainerPreview = { outcomes: string[]; stages: StagePreview[] } & (
  | { type: 'group' }
  | { type: 'parallel'; concurrency: number }
  | { type: 'for_each'; concurrency: number; items: unknown[] | string }
);

export interface RoutePreview extends Omit<Route, 'loop'> {
  outcome: string;
  /** `routes` are those of the gate that opens when it is spent. */
  loop?: { name: string; routes: RoutePreview[] } & Pick<Loop, 'max' | 'exhausted'>;
}

/** With `unbound`, variables need no values. It needs no engine, and writes nothing. */
export async function previewPipeline(request: RunRequest, { unbound = false } = {}): Promise<Preview> {
  const { launch, compiled, problems } = compileOnly(request, { unbound, imagined: unbound });
  if (!compiled) throw new InvalidPipelineError(problems);
  const { program, context } = compiled;
  const { projectDir } = launch;
  const cwd = context.workspace === 'worktree' ? '/<worktree>' : projectDir;
  const place = placeValues({ ...compiled, projectDir: cwd, pipeline: program.name });
  const foresight = { store: memoryStore(compiled), values: { var: context.variables, place }, projectDir, cwd };
  return {
    pipeline: program.name,
    file: launch.file,
    workspace: context.workspace,
    budgetUsd: request.budgetUsd ?? compiled.budgetUsd,
    dispatches: dispatchBound(compiled, foresight.store),
    stages: await previewStages(program.main.stages, foresight, program.main),
    post: await previewStages(program.post.stages, foresight),
    notices: compiled.notices,
    warnings: problems,
  };
}

/** Only the stages of a `list` have routes. */
function previewStages(stages: Stage[], foresight: Foresight, list?: Sequence): Promise<StagePreview[]> {
  const previews = stages.map(async ({ name, node, when, on }) => ({
    name,
    when: (when ? foresight.store.get<ConditionSpec>(when.spec).all : []).map(
      ({ value, negated, equals: [wanted] }) => `${sketch(value, foresight.values)} ${negated ? '!=' : '=='} ${wanted}`,
    ),
    routes: list ? previewRoutes(on, list) : [],
    ...(await previewNode(node, foresight)),
  }));
  return Promise.all(previews);
}

async function previewNode(node: Node, foresight: Foresight): Promise<StepPreview | ContainerPreview> {
  const outcomes = ['pass', 'fail'];
  if (node.kind === 'sequence')
    return { type: 'group', outcomes, stages: await previewStages(node.stages, foresight, node) };
  if (node.kind === 'parallel') {
    const stages = await previewStages(node.stages, foresight);
    return { type: 'parallel', outcomes, concurrency: node.concurrency, stages };
  }
  if (node.kind !== 'for_each') return previewStep(node, foresight);
  const { list, from = [] } = foresight.store.get<ItemsSpec>(node.items.spec);
  const stages = await previewStages(node.body.stages, foresight, node.body);
  const items = list ?? sketch(from, foresight.values);
  return { type: 'for_each', outcomes, concurrency: node.concurrency, items, stages };
}

function previewRoutes(on: Stage['on'], list: Sequence): RoutePreview[] {
  return Object.entries(on).map(([outcome, { loop: name, ...route }]) => {
    if (name === undefined) return { outcome, ...route };
    const { max, exhausted, on: choices } = loopOf(list, name);
    return { outcome, ...route, loop: { name, max, exhausted, routes: previewRoutes(choices, list) } };
  });
}
