import { own } from '../program/own.ts';
import type { Node, Parallel, Sequence, Stage } from '../program/program.ts';
import type { LoopDefinitions } from './compilation.ts';
import { compileWhen } from './conditions.ts';
import { withDescendants, type Declared } from './declare.ts';
import { wrote } from './fields.ts';
import { compileLoop } from './loops.ts';
import { scopeFor, type Namespace } from './names.ts';
import {
  checkPassable,
  compileRoutes,
  cyclesOf,
  endlessCycles,
  jumpsOf,
  leadsOnward,
  type Landmarks,
} from './routes.ts';
import { checkSideBySide } from './side-by-side.ts';
import { actionNode } from './steps.ts';

/** A list whose routes are compiled. Its nodes come last, once every cycle in the pipeline is known. */
interface RoutedList {
  stages: RoutedStage[];
  marks: Landmarks;
  /** Innermost first. */
  definitions: LoopDefinitions[];
}

interface RoutedStage {
  stage: Declared;
  on: Stage['on'];
  /** A group's list, or a list of one for each member of a parallel block. */
  inside: RoutedList[];
}

/** Compiles a pipeline's stages and loops at every depth, reporting all that is wrong with them. */
export function compileStages(
  declared: Declared[],
  loops: LoopDefinitions,
  shared: Omit<Namespace, 'stages' | 'canPrecede'>,
) {
  const { compilation } = shared;
  const [main, post] = [declared.filter(({ common }) => !common.post), declared.filter(({ common }) => common.post)];
  const all = [...main, ...post].flatMap(withDescendants);
  const indexes = new Map(all.map((stage, index) => [stage, index]));
  const first = (stage: Declared | undefined) => (stage && indexes.get(stage)) ?? 0;
  const last = (stage: Declared | undefined): number =>
    stage?.children.length ? last(stage.children.flat().at(-1)) : first(stage);
  const cycles: { first: number; last: number }[] = [];
  const elsewhere = new Map(all.map(({ name, common }) => [name, common.post ? 'a post stage' : 'in another list']));
  const spent = new Set<unknown>();

  function route(list: Declared[], definitions: LoopDefinitions[], isAlone = false): RoutedList {
    const written = list.map((stage) => ({ ...(stage.common.post ? {} : stage.routes), ...stage.common.on }));
    const marks: Landmarks = {
      stages: new Map(list.map(({ name, type }, index) => [name, { index, isAgent: type === 'agent' }])),
      elsewhere,
      declaredLoops: definitions.flatMap(({ loops: each }) => Object.keys(each)),
      usedLoops: [...new Set(written.flatMap((routes) => Object.values(routes).flatMap(({ loop }) => loop ?? [])))],
      canReset: compilation.workspace === 'worktree' && !isAlone,
      prefix: compilation.prefix,
    };
    const stages = list.map((stage, index): RoutedStage => {
      const { outcomes, at, common, members, children } = stage;
      if (common.post && Object.keys(common.on).length > 0)
        at.in('on').key.error('A post stage has no routes: the run has already ended.');
      if (!common.post && outcomes?.length) checkPassable(outcomes, Object.keys(common.on), at.in('name'));
      const on = common.post ? {} : compileRoutes(written[index] ?? {}, outcomes, at.in('on'), marks);
      if (stage.onTimeout && leadsOnward(stage.onTimeout, on, index, marks))
        at.in(wrote(at.typed(), 'on_timeout') ? 'on_timeout' : 'timeout').error(
          `No timeout may advance a gate, and "${stage.onTimeout}" would.`,
        );
      if (stage.isLast && index < list.length - 1) at.in('type').error('A handoff must be the last stage.');
      if (!members) return { stage, on, inside: [] };
      if (members.loops)
        return {
          stage,
          on,
          inside: [route(children.flat(), [{ loops: members.loops, at: at.in('loops') }, ...definitions], isAlone)],
        };
      checkSideBySide(children);
      return { stage, on, inside: children.map((member) => route(member, definitions, true)) };
    });

    const jumpsIf = (isHeadless: boolean) =>
      stages.flatMap(({ on, stage: { isGate = false, headless, onTimeout, at } }, index) =>
        jumpsOf(
          on,
          index,
          at.in('on'),
          marks,
          (outcome) => isGate && outcome !== onTimeout && !(isHeadless && outcome === headless),
        ),
      );
    const jumps = jumpsIf(compilation.headless);
    for (const { at, message } of endlessCycles(jumps)) at.error(message);
    // A resume can make any run headless, so this is worked out whichever way it starts.
    const isEndless = endlessCycles(jumpsIf(true)).length > 0;
    for (const { on, stage } of stages) {
      const { isGate, headless, name } = stage;
      if (isGate && (headless === undefined || (isEndless && own(on, headless))))
        compilation.found.needsPerson ??= name;
    }
    cycles.push(...cyclesOf(jumps).map((cycle) => ({ first: first(list[cycle.first]), last: last(list[cycle.last]) })));
    return { stages, marks, definitions };
  }

  const [mainList, postLists] = [route(main, [loops]), post.map((stage) => route([stage], [loops]))];
  const blocks = all.filter(({ members }) => members && !members.loops);
  const branchOf = ({ children }: Declared, index: number) =>
    children.find((member) => first(member[0]) <= index && index <= last(member.at(-1)));
  const forEaches = all.filter(({ type }) => type === 'for_each');
  const holds = (container: Declared, index: number) => first(container) < index && index <= last(container);
  const namespace: Namespace = {
    ...shared,
    stages: new Map(
      all.map((stage, index) => [
        stage.name,
        {
          ...stage,
          index,
          last: last(stage),
          sees: (consumer: number) => forEaches.every((each) => !holds(each, index) || holds(each, consumer)),
        },
      ]),
    ),
    canPrecede(producer, consumer) {
      const areSideBySide = blocks.some(
        (block) => new Set([producer, consumer, -1].map((index) => branchOf(block, index))).size === 3,
      );
      const isInCycle = cycles.some(
        (cycle) =>
          cycle.first <= consumer && producer <= cycle.last && cycle.first <= producer && consumer <= cycle.last,
      );
      return !areSideBySide && (last(all[producer]) < consumer || isInCycle);
    },
  };

  function build({ stages, marks, definitions }: RoutedList): Sequence {
    const built = stages.flatMap(({ stage, on, inside }): Stage[] => {
      const { name, common } = stage;
      const scope = (isOff?: boolean) => scopeFor(namespace, first(stage), stage.setting, isOff);
      const { when, isOff } = compileWhen(stage, scope(), namespace);
      if (isOff) compilation.found.off.add(compilation.prefix + name);
      const node = onQueue(stage.build(scope(isOff), inside.map(build)), stage);
      return node
        ? [
            {
              name: compilation.prefix + name,
              node,
              when,
              reset: marks.canReset ? actionNode(compilation, { kind: 'reset' }) : undefined,
              on,
              show: common.show || undefined,
              internal: stage.generated && true,
            },
          ]
        : [];
    });
    const compiled = marks.usedLoops.map((name) => {
      const definition = definitions.find((each) => own(each.loops, name)) ?? loops;
      spent.add(own(definition.loops, name));
      const scope = scopeFor(namespace, all.length, stages[0]?.stage.setting ?? { owner: '', variables: {} });
      return [
        name,
        compileLoop(name, definition.loops, { at: definition.at.in(name), scope, marks, compilation }),
      ] as const;
    });
    const loopsByName = Object.fromEntries(compiled);
    for (const { stage, on } of stages) {
      const spends = own(on, stage.onTimeout ?? '')?.loop;
      if (spends && own(loopsByName, spends)?.exhausted === 'continue')
        stage.at.in('timeout').error(`No timeout may advance a gate, and this one would once "${spends}" is spent.`);
    }
    return { kind: 'sequence', stages: built, loops: loopsByName };
  }

  const sequence = build(mainList);
  const postStages = postLists.flatMap((list) => build(list).stages);
  for (const { loops: written, at } of [
    loops,
    ...all.map((stage) => ({ loops: stage.members?.loops ?? {}, at: stage.at.in('loops') })),
  ]) {
    for (const [name, loop] of Object.entries(written))
      if (!spent.has(loop)) at.in(name).key.warn(`No route spends the loop "${name}".`);
  }
  return {
    main: sequence,
    post: { kind: 'parallel', stages: postStages, concurrency: 1, failFast: false } satisfies Parallel,
  };
}

/** A step that asks for another worker takes the run's files there, from under whatever works beside it. */
function onQueue(node: Node | undefined, { common: { queue }, setting, at }: Declared): Node | undefined {
  if (!node || queue === undefined) return node;
  if (setting.isConcurrent) at.in('queue').key.error('A stage that runs beside others cannot have a queue of its own.');
  if (node.kind === 'agent' || node.kind === 'command') return { ...node, queue };
  at.in('queue').key.error('Only an agent, a command or the whole pipeline has a queue.');
  return node;
}
