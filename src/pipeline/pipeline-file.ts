import { dirname, join, parse } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../program/own.ts';
import { libraryPath } from '../store/package.ts';
import { modelShape } from './agent-keys.ts';
import { listed, type Compilation, type Dialect, type Inclusion, type Setting } from './compilation.ts';
import { declareStages } from './declare.ts';
import { fields, filled, list, name as queueName, oneOf, readFields, wrote } from './fields.ts';
import { checkGiven } from './given.ts';
import { loopsSchema } from './loops.ts';
import type { Namespace } from './names.ts';
import type { Place, Sources } from './sources.ts';
import { compileStages } from './stage-list.ts';
import { variablesSchema } from './stages/stage-type.ts';
import { readFlow } from './worca/flow.ts';
import { holdsFlow, isSettingsName, type FlowLaunch } from './worca/settings-files.ts';
import { readYaml, type At } from './yaml-file.ts';

const MAX_INCLUSIONS = 5;

const phase = fields(modelShape).optional();

export const pipelineSchema = fields({
  name: filled.regex(/^[^\p{C}/]{1,100}$/u, 'A name has up to 100 characters, and no "/".').optional(),
  workspace: oneOf(['in_place', 'worktree']).default('in_place'),
  budget_usd: filled
    .regex(/^(?!0*\.?0*$)\d*\.?\d+$/, 'Write an amount of dollars above zero, such as 10 or 2.50.')
    .transform(Number)
    .optional(),
  protect: list(filled).default([]),
  queue: queueName.optional(),
  variables: variablesSchema.default({}),
  ...modelShape,
  phase_defaults: fields({
    planner: phase,
    generator: phase,
    evaluator: phase,
    adjuster: phase,
    executor: phase,
  }).prefault({}),
  loops: loopsSchema.default({}),
  stages: z.array(z.unknown()).optional(),
});

export type PipelineFile = z.output<typeof pipelineSchema> & {
  file: string;
  name: string;
  stages: unknown[];
  at: At;
  dialect?: Dialect;
};

/** A worca flow is first translated into the same keys. */
function readDocument(
  launch: FlowLaunch,
  sources: Sources,
  namedAt?: Place,
): { value: unknown; at: At; dialect?: Dialect } | undefined {
  if (isSettingsName(launch.file)) return readFlow(launch, sources, namedAt);
  const yaml = readYaml(launch.file, sources, namedAt);
  return holdsFlow(yaml?.value) ? readFlow(launch, sources, namedAt) : yaml;
}

export function readPipeline(launch: FlowLaunch, sources: Sources, namedAt?: Place): PipelineFile | undefined {
  const document = readDocument(launch, sources, namedAt);
  if (!document) return undefined;
  const { file } = launch;
  const { value, at, dialect } = document;
  const pipeline = isRecord(value) ? readFields(pipelineSchema, value, at) : undefined;
  if (!wrote(value, 'stages') || pipeline?.stages?.length === 0) {
    at.in('stages').key.error('A pipeline needs "stages", with at least one stage under it.');
  }
  return (
    pipeline?.stages && {
      ...pipeline,
      file,
      name: pipeline.name ?? parse(file).name,
      stages: pipeline.stages,
      at,
      dialect,
    }
  );
}

type Shared = Omit<Compilation, 'pipelineDir' | 'defaults' | 'include'> & {
  defaults: Pick<Compilation['defaults'], 'protect' | 'runtime' | 'modelFor'>;
};
type Names = Pick<Namespace, 'given' | 'place' | 'bound' | 'builtIn'> & { unbound?: boolean };

/** Compiles the stages of the file that is run, or of one that it includes. `chain` holds the files that lead to it. */
export function compileFile(
  pipeline: PipelineFile,
  shared: Shared,
  names: Names,
  setting: Setting,
  chain: string[] = [],
) {
  const { file, at, model, effort, dialect } = pipeline;
  if (dialect) shared.found.hasFlow = true;
  const compilation: Compilation = {
    ...shared,
    pipelineDir: dirname(file),
    // A library pipeline's own agents come last, so that a project can replace them.
    agentFolders: dialect?.agentFolders ?? [
      ...(file.startsWith(libraryPath()) ? [] : [join(dirname(file), 'agents')]),
      ...shared.agentFolders,
    ],
    dialect,
    defaults: {
      runtime: shared.runtime ?? pipeline.runtime ?? shared.defaults.runtime,
      modelFor: pipeline.runtime ?? shared.defaults.modelFor,
      model,
      effort,
      phases: pipeline.phase_defaults,
      protect: [...shared.defaults.protect, ...pipeline.protect],
    },
    include,
  };

  function include({ file: childFile, name, at: namedAt, bound, artifactDir, around }: Inclusion) {
    const through = [...chain, file];
    if (through.includes(childFile)) namedAt.error(`${parse(childFile).base} includes itself.`);
    else if (through.length > MAX_INCLUSIONS)
      namedAt.error(`Pipelines can include one another ${MAX_INCLUSIONS} deep at most.`);
    else {
      const child = readPipeline(
        { file: childFile, projectDir: shared.projectDir, variables: {} },
        shared.sources,
        namedAt,
      );
      if (!child) return undefined;
      if (child.workspace !== shared.workspace && child.workspace === 'worktree') {
        namedAt.error(`${parse(childFile).base} asks for a worktree. Give this pipeline "workspace: worktree" too.`);
      }
      const { task } = names.given;
      const builtIn = {
        ...names.builtIn,
        pipeline_name: [child.name],
        ...(artifactDir && { artifact_dir: artifactDir }),
      };
      const inner: Names = { ...names, given: task === undefined || 'task' in bound ? {} : { task }, bound, builtIn };
      const within = { ...around, variables: {}, seesItem: false };
      return compileFile(child, { ...compilation, prefix: `${shared.prefix}${name}.` }, inner, within, through).main;
    }
    return undefined;
  }

  const namespace = {
    ...names,
    compilation,
    variables: { values: pipeline.variables, at: at.in('variables') },
    used: new Map<string, Place>(),
  };
  const declared = declareStages(listed(pipeline.stages, at), setting, compilation);
  if (declared.length > 0 && declared.every(({ common }) => common.post)) {
    at.in('stages').key.error('Every stage is a post stage, so there is nothing to run.');
  }
  const stages = compileStages(declared, { loops: pipeline.loops, at: at.in('loops') }, namespace);
  checkGiven(namespace, names.unbound);
  return stages;
}
