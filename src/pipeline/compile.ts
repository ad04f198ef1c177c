import { homedir } from 'node:os';
import { basename, dirname, join, parse, resolve } from 'node:path';
import * as z from 'zod';
import { isRecord, own } from '../program/own.ts';
import type { Digest, Program } from '../program/program.ts';
import type { RunContext } from '../program/specs.ts';
import { digestOf } from '../store/digest.ts';
import { libraryPath } from '../store/package.ts';
import { placeValues } from '../templates/render.ts';
import { nearest } from '../templates/suggest.ts';
import type { Compilation } from './compilation.ts';
import { readConfig, type Config } from './config.ts';
import { EFFORTS, fields, filled, oneOf, readFields, wrote } from './fields.ts';
import { loopsSchema } from './loops.ts';
import type { Namespace } from './names.ts';
import { hasErrors, type Problem } from '../program/problem.ts';
import { readScenario } from './scenario.ts';
import { createSources, type Sources } from './sources.ts';
import { compileStages } from './stage-list.ts';
import { variablesSchema } from './stages/stage-type.ts';
import { readYaml, type At } from './yaml-file.ts';

const MAX_STAGES = 2000;

/** What a user asks for. All its paths are absolute. */
export interface Launch {
  file: string;
  projectDir: string;
  project?: string;
  artifactDir?: string;
  variables: Record<string, string>;
  /** With a scenario, the scripted runtime stands in for every agent. */
  scenario?: string;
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
  hasAgents: boolean;
}

const pipelineSchema = fields({
  name: filled.regex(/^[^\p{C}/]{1,100}$/u, 'A name has up to 100 characters, and no "/".').optional(),
  variables: variablesSchema.default({}),
  model: filled.optional(),
  effort: oneOf(EFFORTS).optional(),
  loops: loopsSchema.default({}),
  stages: z.array(z.unknown()).max(MAX_STAGES, `A pipeline can have ${MAX_STAGES} stages at most.`).optional(),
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
  const artifactDir = artifactDirOf(options, config, { project, pipeline_name: name });
  const values = new Map<Digest, unknown>();
  const compilation: Compilation = {
    sources,
    config,
    projectDir,
    pipelineDir: dirname(file),
    agentFolders: agentFolders(options, config),
    defaults: pipeline,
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
  const { main, post, agents } = compileStages({ stages: pipeline.stages, loops: pipeline.loops }, at, shared);
  checkGiven(shared, options);

  const context: RunContext = {
    variables: given,
    runtime: options.scenario ? 'scripted' : 'claude',
    scenario: options.scenario ? readScenario(options.scenario, agents, sources) : undefined,
    permissionMode: config.permission_mode,
    claudeConfigDir: config.claude_config_dir && inProject(projectDir, config.claude_config_dir),
  };
  const [contextDigest, sourcesDigest] = [compilation.keep(context), compilation.keep(sources.digests())];
  const program: Program = { version: 1, name, context: contextDigest, sources: sourcesDigest, main, post };
  return { program, context, values: [...values.values()], project, artifactDir, hasAgents: agents.length > 0 };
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

function artifactDirOf(options: CompileOptions, config: Config, names: Record<string, string>) {
  const pattern = config.artifact_dir ?? (options.project && 'docs/projects/{project}/{pipeline_name}');
  if (options.artifactDir || !pattern) return options.artifactDir ?? options.ownArtifactDir;
  const path = pattern.replace(/\{(\w+)\}/g, (source, key: string) => {
    if (own(names, key) === undefined)
      config.at?.in('artifact_dir').error('Only {project} and {pipeline_name} are known here.', source);
    return own(names, key) ?? source;
  });
  return inProject(options.projectDir, path);
}

/** Holds what the user gave against what the pipeline asks for. */
function checkGiven(
  { variables, given, used }: Pick<Namespace, 'variables' | 'given' | 'used'>,
  { unbound }: CompileOptions,
) {
  const declared = Object.keys(variables.values);
  const required = new Set([...declared.filter((name) => variables.values[name] === null), ...used.keys()]);
  for (const name of unbound ? [] : required) {
    if (own(given, name) !== undefined) continue;
    const at = declared.includes(name) ? variables.at.in(name).key : used.get(name);
    const how =
      name === 'task'
        ? 'Give it after the pipeline, as in: gatewalk run NAME "the task"'
        : `Give it with --var ${name}=VALUE`;
    at?.error(`"${name}" needs a value. ${how}`, `{${name}}`);
  }
  for (const name of Object.keys(given).filter((each) => !used.has(each) && !declared.includes(each))) {
    const meant = nearest(name, declared);
    if (meant) variables.at.in(meant).key.error(`--var ${name} is not a variable. Did you mean "${meant}"?`);
    else
      variables.at.key.warn(
        name === 'task' ? 'A task was given, but no stage reads {task}.' : `Nothing reads --var ${name}.`,
      );
  }
}
