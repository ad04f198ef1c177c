import type * as z from 'zod';
import { isRecord, own } from '../program/own.ts';
import type { Parallel, Sequence, Stage } from '../program/program.ts';
import { suggest } from '../templates/suggest.ts';
import type { Compilation, Declaration } from './compilation.ts';
import { compileWhen } from './conditions.ts';
import { wrote } from './fields.ts';
import { compileLoop, type loopsSchema } from './loops.ts';
import { scopeFor, type Namespace } from './names.ts';
import { checkBounded, checkPassable, compileRoutes, cyclesOf, jumpsOf, type Landmarks } from './routes.ts';
import { stageTypes } from './stages/index.ts';
import type { Common } from './stages/stage-type.ts';
import type { At } from './yaml-file.ts';

interface Declared {
  name: string;
  type: string;
  common: Common;
  declaration: Declaration;
  at: At;
}

const UNREADABLE = {
  common: { on: {}, post: false, variables: {} },
  declaration: { outputs: [], writes: true, mentions: [], build: () => undefined },
};

function entryOf(value: unknown, key: string) {
  const found = isRecord(value) ? Object.entries(value).find(([given]) => given.toLowerCase() === key)?.[1] : undefined;
  return typeof found === 'string' ? found : undefined;
}

/** A stage with errors still holds its name and place, so that nothing else is blamed for them. */
function declare(value: unknown, at: At, compilation: Compilation): Declared {
  const name = entryOf(value, 'name') ?? '';
  const type = entryOf(value, 'type')?.toLowerCase() ?? (wrote(value, 'run') && !wrote(value, 'agent') ? '' : 'agent');
  const stageType = own(stageTypes, type);
  if (!isRecord(value)) at.error('A stage is a map of keys, as in: { name: build, agent: implementer }.');
  else if (!wrote(value, 'name')) at.error('This stage needs a "name".');
  if (type === '') at.in('run').key.error('Only a command has "run". Add "type: command".');
  else if (!stageType) at.in('type').error(`"${type}" is not a stage type.${suggest(type, Object.keys(stageTypes))}`);
  const read = isRecord(value) ? (stageType ?? (type === '' ? stageTypes.command : undefined)) : undefined;
  return { name, type, at, ...(read?.({ name, value, at }, compilation) ?? UNREADABLE) };
}

/** Compiles a pipeline's stages and loops, reporting all that is wrong with them. */
export function compileStages(
  written: { stages: unknown[]; loops: z.output<typeof loopsSchema> },
  at: At,
  shared: Omit<Namespace, 'stages' | 'canPrecede'>,
): { main: Sequence; post: Parallel; agents: string[] } {
  const { compilation } = shared;
  const declared = written.stages.map((value, index) => declare(value, at.in('stages', index), compilation));
  const [main, post] = [declared.filter((stage) => !stage.common.post), declared.filter((stage) => stage.common.post)];
  if (main.length === 0 && post.length > 0)
    at.in('stages').key.error('Every stage is a post stage, so there is nothing to run.');
  checkNames(declared);

  const usedLoops = main.flatMap(({ common }) => Object.values(common.on).flatMap((route) => route.loop ?? []));
  const marks: Landmarks = {
    stages: new Map(main.map(({ name, type }, index) => [name, { index, isAgent: type === 'agent' }])),
    post: post.map(({ name }) => name),
    declaredLoops: Object.keys(written.loops),
    usedLoops: [...new Set(usedLoops)],
  };
  const routed = [...main, ...post].map((stage) => ({ ...stage, on: routesOf(stage, marks) }));
  const jumps = routed.flatMap(({ on, type, declaration, at: stage }, index) =>
    jumpsOf(
      on,
      index,
      stage.in('on'),
      marks,
      (outcome) => type === 'human_gate' && !isAutomatic(outcome, declaration, compilation),
    ),
  );
  checkBounded(jumps);

  const cycles = cyclesOf(jumps);
  const namespace: Namespace = {
    ...shared,
    stages: new Map(routed.map(({ name, declaration }, index) => [name, { ...declaration, index }])),
    canPrecede: (producer, consumer) =>
      producer < consumer || cycles.some(({ first, last }) => first <= consumer && producer <= last),
  };
  const stages = routed.map(({ name, on, common, declaration, at: stage }, index): Stage[] => {
    const scope = () => scopeFor(namespace, index, { values: common.variables, at: stage.in('variables') });
    const when = common.when && compileWhen(common.when, stage.in('when'), scope(), namespace);
    const node = declaration.build(scope());
    return node ? [{ name, node, when, on }] : [];
  });

  const afterAll = () => scopeFor(namespace, routed.length);
  const loops = [...new Set([...marks.usedLoops, ...marks.declaredLoops])].map((name) => {
    if (!marks.usedLoops.includes(name)) at.in('loops', name).key.warn(`No route spends the loop "${name}".`);
    return [
      name,
      compileLoop(name, written.loops, { at: at.in('loops', name), scope: afterAll(), marks, compilation }),
    ] as const;
  });
  return {
    main: { kind: 'sequence', stages: stages.slice(0, main.length).flat(), loops: Object.fromEntries(loops) },
    post: { kind: 'parallel', stages: stages.slice(main.length).flat(), concurrency: 1, failFast: false },
    agents: declared.filter(({ type }) => type === 'agent').map(({ name }) => name),
  };
}

const isAutomatic = (outcome: string, { headless }: Declaration, compilation: Compilation) =>
  compilation.headless && outcome === headless;

function routesOf({ common, declaration: { outcomes }, at }: Declared, marks: Landmarks) {
  if (common.post) {
    if (Object.keys(common.on).length > 0)
      at.in('on').key.error('A post stage has no routes: the run has already ended.');
    return {};
  }
  if (outcomes?.length) checkPassable(outcomes, Object.keys(common.on), at.in('name'));
  return compileRoutes(common.on, outcomes, at.in('on'), marks);
}

/** Letter case aside, because a stage's name is also a folder's. */
function checkNames(stages: Declared[]) {
  const seen = new Set<string>();
  for (const { name, at } of stages.filter((stage) => stage.name)) {
    if (seen.has(name.toLowerCase())) at.in('name').error(`There is already a stage called "${name}".`);
    seen.add(name.toLowerCase());
  }
}
