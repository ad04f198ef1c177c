import { basename } from 'node:path';
import { DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import { own } from '../program/own.ts';
import { hasErrors, type Problem } from '../program/problem.ts';
import { BUDGET_CHOICES, type Digest, type Program } from '../program/program.ts';
import type { WorkspaceKind } from '../program/site.ts';
import type { RunContext, RuntimeName } from '../program/specs.ts';
import { digestOf } from '../store/digest.ts';
import { placeValues } from '../templates/render.ts';
import { agentFolders, inProject } from './agent-folders.ts';
import type { Compilation, Host } from './compilation.ts';
import { namedCheck, projectOf, readConfig, type Config } from './config.ts';
import { compileGuards } from './guards-config.ts';
import { compileFile, readPipeline, type PipelineFile } from './pipeline-file.ts';
import { budgetFault } from './runtime-choice.ts';
import { readScenario } from './scenario.ts';
import { createSources, type Sources } from './sources.ts';
import { gateNode } from './steps.ts';
import { worktreeStages } from './worktree-stages.ts';

/** The commit boundary would also demand a clean checkout, which a flow does not need. */
const NO_COMMIT = { words: 'git commit', reason: 'The agents of a flow may not commit.' };

/** What a user asks for. All its paths are absolute. */
export interface Launch {
  file: string;
  projectDir: string;
  /** Where the command was run. */
  cwd?: string;
  project?: string;
  artifactDir?: string;
  variables: Record<string, string>;
  /** With a scenario, the scripted runtime stands in for every agent. */
  scenario?: string;
  /** In place of the pipeline's own. */
  workspace?: WorkspaceKind;
  queue?: string;
  runtime?: RuntimeName;
}

export interface CompileOptions extends Launch {
  /** Used unless the user or the configuration names a folder or a project. */
  ownArtifactDir: string;
  headless?: boolean;
  /** Set by `check`, which has no run whose variables could be missing. */
  unbound?: boolean;
  host?: Host;
  /** Set for the pipeline that a handoff names. */
  isNext?: boolean;
}

export interface Compiled {
  program: Program;
  context: RunContext;
  /** What the program's digests stand for. */
  values: unknown[];
  project: string;
  artifactDir: string;
  budgetUsd?: number;
  /** In a fleet, the capability that its worker must have. */
  queue?: string;
  /** What the user is told as the run starts. */
  notices: string[];
}

/** Files to a program. Every problem is reported, and there is a program only if none is an error. */
export function compile(options: CompileOptions): { compiled?: Compiled; problems: Problem[] } {
  const sources = createSources();
  const pipeline = readPipeline(options, sources);
  const config = readConfig(options.projectDir, sources);
  const result = pipeline && compilePipeline(pipeline, options, config, sources);
  // The pipeline that a handoff starts is checked now, not hours from now. It makes its own handoffs' checks.
  const later = (options.isNext ? [] : (result?.handoffs ?? [])).flatMap(({ file, variables }) => {
    const given = Object.fromEntries(variables.map((name) => [name, name]));
    const next = compile({
      ...options,
      file,
      variables: given,
      scenario: undefined,
      workspace: undefined,
      unbound: false,
      isNext: true,
    });
    // What it reads may be made by this run, or named by a value that is not known yet.
    return next.problems.filter(({ severity, message }) => severity === 'error' && !/does not exist/.test(message));
  });
  const problems = [...sources.problems(), ...later];
  return { compiled: hasErrors(problems) ? undefined : result?.compiled, problems };
}

function compilePipeline(pipeline: PipelineFile, options: CompileOptions, config: Config, sources: Sources) {
  const { projectDir, variables: given, unbound } = options;
  const { name } = pipeline;
  const project = options.project ?? basename(projectDir);
  const workspace = options.workspace ?? pipeline.workspace;
  const artifactDir = artifactDirOf(options, config, workspace, { project, pipeline_name: name });
  const values = new Map<Digest, unknown>();
  const found: Compilation['found'] = {
    count: 0,
    stages: [],
    runtimes: new Map(),
    handoffs: [],
    off: new Set(),
    notices: new Set(),
  };
  const runtime = config.runtime ?? DEFAULT_RUNTIME;
  const shared = {
    sources,
    config,
    host: options.host,
    projectDir,
    cwd: options.cwd ?? projectDir,
    agentFolders: agentFolders(projectDir, config),
    workspace,
    runtime: options.runtime,
    defaults: { protect: config.protect, runtime, modelFor: runtime },
    headless: options.headless ?? false,
    prefix: '',
    found,
    keep(kept: unknown) {
      const digest = digestOf(JSON.stringify(kept));
      values.set(digest, kept);
      return digest;
    },
  };
  const place = placeValues({ project, projectDir, artifactDir, pipeline: name });
  const builtIn = Object.fromEntries(Object.keys(place).map((key) => [key, [{ path: ['place', key] }]]));
  const { main, post } = compileFile(
    pipeline,
    shared,
    { given, place, bound: {}, builtIn, unbound },
    { owner: '', variables: {} },
  );

  const unpriced = pipeline.budget_usd !== undefined && budgetFault(found.runtimes);
  if (unpriced) pipeline.at.in('budget_usd').error(unpriced);

  const named = (type: string) => found.stages.filter((stage) => stage.type === type).map((stage) => stage.name);
  const ships = { commit: named('commit').length > 0, pr: named('pr').some((each) => !found.off.has(each)) };
  const denied = [...config.guards.deny_commands, ...(found.hasFlow ? [NO_COMMIT] : [])];
  const context: RunContext = {
    variables: given,
    scenario: options.scenario ? readScenario(options.scenario, named('agent'), sources) : undefined,
    permissionMode: config.permission_mode,
    claudeConfigDir: config.claude_config_dir && inProject(projectDir, config.claude_config_dir),
    workspace,
    ships,
    needs: {
      runtimes: options.scenario ? {} : Object.fromEntries(found.runtimes),
      snapshots: found.stages.find(({ isLimited }) => isLimited)?.name,
      person: found.needsPerson,
    },
    guards: compileGuards({ ...config.guards, deny_commands: denied }, config.at?.in('guards'), {
      commitBoundary: workspace === 'worktree' || ships.commit,
      named: (check, where) => namedCheck(config, check, where),
    }),
    notifications: config.notifications,
    project: projectOf(config),
  };
  const program: Program = {
    version: 1,
    name,
    context: shared.keep(context),
    sources: shared.keep(sources.digests()),
    main: { ...main, stages: [...worktreeStages(shared), ...main.stages] },
    post,
    budgetGate: gateNode(shared, { prompt: [], artifacts: [] }, { choices: BUDGET_CHOICES, reads: [] }),
  };
  const compiled = {
    program,
    context,
    values: [...values.values()],
    project,
    artifactDir,
    budgetUsd: pipeline.budget_usd,
    queue: options.queue ?? pipeline.queue,
    notices: [...found.notices],
  };
  return { compiled, handoffs: found.handoffs };
}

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
