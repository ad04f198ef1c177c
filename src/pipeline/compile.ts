import { homedir } from 'node:os';
import { basename, dirname, join, parse, resolve } from 'node:path';
import * as z from 'zod';
import { isRecord, own } from '../program/own.ts';
import { hasErrors, type Problem } from '../program/problem.ts';
import { BUDGET_CHOICES, SETUP_STAGE, type Digest, type Program, type Stage } from '../program/program.ts';
import type { WorkspaceKind } from '../program/site.ts';
import { CHECK_TIMEOUTS, type RunContext, type Spec } from '../program/specs.ts';
import { digestOf } from '../store/digest.ts';
import { libraryPath } from '../store/package.ts';
import { placeValues } from '../templates/render.ts';
import type { Compilation } from './compilation.ts';
import { namedCheck, projectOf, readConfig, type Config } from './config.ts';
import { declareStages, withDescendants } from './declare.ts';
import { EFFORTS, fields, filled, list, oneOf, readFields, wrote } from './fields.ts';
import { checkGiven } from './given.ts';
import { compileGuards } from './guards-config.ts';
import { loopsSchema } from './loops.ts';
import { readScenario } from './scenario.ts';
import { createSources, type Sources } from './sources.ts';
import { compileStages } from './stage-list.ts';
import { gateNode } from './stages/human-gate.ts';
import { variablesSchema } from './stages/stage-type.ts';
import { readYaml, type At } from './yaml-file.ts';

/** What a user asks for. All its paths are absolute. */
export interface Launch {
  file: string;
  projectDir: string;
  project?: string;
  artifactDir?: string;
  variables: Record<string, string>;
  /** With a scenario, the scripted runtime stands in for every agent. */
  scenario?: string;
  /** In place of the pipeline's own. */
  workspace?: WorkspaceKind;
}

export interface CompileOptions extends Launch {
  /** Used unless the user or the configuration names a folder or a project. */
  ownArtifactDir: string;
  headless?: boolean;
  /** Set by `check`, which has no run whose variables could be missing. */
  unbound?: boolean;
}

export interface Compiled {
  program: Program;
  context: RunContext;
  /** What the program's digests stand for. */
  values: unknown[];
  project: string;
  artifactDir: string;
  budgetUsd?: number;
}

const pipelineSchema = fields({
  name: filled.regex(/^[^\p{C}/]{1,100}$/u, 'A name has up to 100 characters, and no "/".').optional(),
  workspace: oneOf(['in_place', 'worktree']).default('in_place'),
  budget_usd: filled
    .regex(/^(?!0*\.?0*$)\d*\.?\d+$/, 'Write an amount of dollars above zero, such as 10 or 2.50.')
    .transform(Number)
    .optional(),
  protect: list(filled).default([]),
  variables: variablesSchema.default({}),
  model: filled.optional(),
  effort: oneOf(EFFORTS).optional(),
  loops: loopsSchema.default({}),
  stages: z.array(z.unknown()).optional(),
});

/** Files to a program. Every problem is reported, and there is a program only if none is an error. */
export function compile(options: CompileOptions): { compiled?: Compiled; problems: Problem[] } {
  const sources = createSources();
  const yaml = readYaml(options.file, sources);
  const config = readConfig(options.projectDir, sources);
  const compiled = yaml && compilePipeline(yaml, options, config, sources);
  const problems = sources.problems();
  return { compiled: hasErrors(problems) ? undefined : compiled, problems };
}

function compilePipeline(
  { value, at }: { value: unknown; at: At },
  options: CompileOptions,
  config: Config,
  sources: Sources,
) {
  const { file, projectDir, variables: given } = options;
  const pipeline = isRecord(value) ? readFields(pipelineSchema, value, at) : undefined;
  if (!wrote(value, 'stages') || pipeline?.stages?.length === 0) {
    at.in('stages').key.error('A pipeline needs "stages", with at least one stage under it.');
  }
  if (!pipeline?.stages) return undefined;

  const name = pipeline.name ?? parse(file).name;
  const project = options.project ?? basename(projectDir);
  const workspace = options.workspace ?? pipeline.workspace;
  const artifactDir = artifactDirOf(options, config, workspace, { project, pipeline_name: name });
  const values = new Map<Digest, unknown>();
  const compilation: Compilation = {
    sources,
    config,
    projectDir,
    pipelineDir: dirname(file),
    agentFolders: agentFolders(options, config),
    workspace,
    defaults: { ...pipeline, protect: [...config.protect, ...pipeline.protect] },
    headless: options.headless ?? false,
    keep(kept) {
      const digest = digestOf(JSON.stringify(kept));
      values.set(digest, kept);
      return digest;
    },
  };
  const shared = {
    compilation,
    variables: { values: pipeline.variables, at: at.in('variables') },
    given,
    place: placeValues({ project, projectDir, artifactDir, pipeline: name }),
    used: new Map(),
  };
  const declared = declareStages(pipeline.stages, at.in('stages'), compilation);
  if (declared.length > 0 && declared.every(({ common }) => common.post)) {
    at.in('stages').key.error('Every stage is a post stage, so there is nothing to run.');
  }
  const { main, post, needsPerson } = compileStages(declared, { loops: pipeline.loops, at: at.in('loops') }, shared);
  checkGiven(shared, options.unbound);

  const all = declared.flatMap(withDescendants);
  const named = (type: string) => all.filter((stage) => stage.type === type).map((stage) => stage.name);
  const ships = { commit: named('commit').length > 0, pr: named('pr').length > 0 };
  const context: RunContext = {
    variables: given,
    runtime: options.scenario ? 'scripted' : 'claude',
    scenario: options.scenario ? readScenario(options.scenario, named('agent'), sources) : undefined,
    permissionMode: config.permission_mode,
    claudeConfigDir: config.claude_config_dir && inProject(projectDir, config.claude_config_dir),
    workspace,
    ships,
    needs: {
      agents: named('agent').length > 0,
      snapshots: all.find(({ isLimited }) => isLimited)?.name,
      person: needsPerson,
    },
    guards: compileGuards(config.guards, config.at?.in('guards'), {
      commitBoundary: workspace === 'worktree' || ships.commit,
      named: (check, where) => namedCheck(config, check, where),
    }),
    project: projectOf(config),
  };
  const program: Program = {
    version: 1,
    name,
    context: compilation.keep(context),
    sources: compilation.keep(sources.digests()),
    main: { ...main, stages: [...worktreeStages(compilation), ...main.stages] },
    post,
    budgetGate: gateNode(compilation, { prompt: [], artifacts: [] }, { choices: BUDGET_CHOICES, reads: [] }),
  };
  return { program, context, values: [...values.values()], project, artifactDir, budgetUsd: pipeline.budget_usd };
}

const inProject = (projectDir: string, path: string) => resolve(projectDir, path.replace(/^~(?=\/|$)/, homedir));

/** A library pipeline's own agents come last, so that a project can replace them. */
const agentFolders = ({ file, projectDir }: Launch, config: Config) => [
  ...(file.startsWith(libraryPath()) ? [] : [join(dirname(file), 'agents')]),
  join(projectDir, '.claude/agents'),
  join(projectDir, 'agents'),
  ...config.agent_paths.map((path) => inProject(projectDir, path)),
  join(homedir(), '.claude/agents'),
  libraryPath('agents'),
];

/** A worktree's artifacts stay out of the user's checkout, unless they are told to go there. */
function artifactDirOf(
  options: CompileOptions,
  config: Config,
  workspace: WorkspaceKind,
  names: Record<string, string>,
) {
  const pattern =
    workspace === 'in_place' && (config.artifact_dir ?? (options.project && 'docs/projects/{project}/{pipeline_name}'));
  if (options.artifactDir || !pattern) return options.artifactDir ?? options.ownArtifactDir;
  return inProject(
    options.projectDir,
    pattern.replace(/\{(\w+)\}/g, (source, key: string) => own(names, key) ?? source),
  );
}

/** A worktree is made and set up by steps like any other, so those too survive a crash. */
function worktreeStages({ workspace, keep, config }: Compilation): Stage[] {
  if (workspace !== 'worktree') return [];
  const stage = (name: string, kind: 'action' | 'command', spec: Spec): Stage => ({
    name,
    node: { kind, spec: keep(spec), reads: [], retries: 2 },
    on: {},
    internal: true,
  });
  const { setup: script } = config.worktree;
  const plain = { env: {}, envFiles: {}, outputs: {}, timeouts: CHECK_TIMEOUTS, readOnly: false, protect: [] };
  return [
    stage('worktree:add', 'action', { kind: 'worktree' }),
    ...(script ? [stage(SETUP_STAGE, 'command', { kind: 'command', script, ...plain })] : []),
  ];
}
