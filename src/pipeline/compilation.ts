import type * as z from 'zod';
import type { Digest, Node, Sequence } from '../program/program.ts';
import type { WorkspaceKind } from '../program/site.ts';
import type { AgentSpec, RuntimeName, Template } from '../program/specs.ts';
import type { Mention } from '../templates/parse.ts';
import type { Config } from './config.ts';
import type { loopsSchema } from './loops.ts';
import type { WrittenRoutes } from './routes.ts';
import type { Place, Sources } from './sources.ts';
import type { At } from './yaml-file.ts';

/** What all the stages of a pipeline are compiled with. */
export interface Compilation {
  sources: Sources;
  config: Config;
  /** Absent for a pipeline that is only drawn or played through, where every stage is taken to have what it needs. */
  host?: Host;
  projectDir: string;
  pipelineDir: string;
  agentFolders: string[];
  dialect?: Dialect;
  workspace: WorkspaceKind;
  /** The runtime given at launch, in place of the pipelines' own. */
  runtime?: RuntimeName;
  /** What the pipeline, or the configuration, says for every stage. */
  defaults: ModelChoice & {
    runtime: RuntimeName;
    /** The runtime that the pipeline had when its `model` was written. */
    modelFor: RuntimeName;
    protect: string[];
    phases: Partial<Record<'planner' | 'generator' | 'evaluator' | 'adjuster' | 'executor', ModelChoice>>;
  };
  /** What comes before the names of an included pipeline's stages, as in `release.`. */
  prefix: string;
  /** Filled in over all the files: every stage, and more that the whole run must know. */
  found: {
    count: number;
    stages: KnownStage[];
    /** Each with an agent that runs on it. */
    runtimes: Map<RuntimeName, string>;
    needsPerson?: string;
    /** The stages that are known at launch never to run. */
    off: Set<string>;
    /** What the user is told as the run starts. */
    notices: Set<string>;
    /** A flow's agents may never commit. */
    hasFlow?: boolean;
    handoffs: { file: string; variables: string[] }[];
  };
  /** The folder that the user ran the command in. */
  cwd: string;
  include(inclusion: Inclusion): Sequence | undefined;
  /** Whether the run will answer its own gates. */
  headless: boolean;
  /** Adds a value to the run's store. */
  keep(value: unknown): Digest;
}

/** What the compiler asks of the repository and the machine. */
export interface Host {
  /** Whether the file is just as HEAD has it. */
  isCommitted(file: string): boolean;
  cannotPublish(remote: string): { why: string; fix: string } | undefined;
}

/** What a pipeline that was translated from a worca flow does in worca's way. */
export interface Dialect {
  /** These take the place of the usual ones. */
  agentFolders: string[];
  schemaFolders: string[];
  /** What a name in an agent file or a block stands for. `native` looks up one of Gatewalk's own. */
  resolve(mention: Mention, at: Place, native: (name: string) => Template | undefined): Template | undefined;
  missingBlock(name: string, source: string, at: Place): void;
  /** The files that an agent or a block is made of, given those that were found. */
  rebase(name: string, kind: 'agent' | 'block', found: string[]): string[];
  /** The tool rules of an agent, given those that its file lists. */
  toolsOf(agent: string, listed: string[] | undefined): string[];
}

interface ModelChoice {
  runtime?: RuntimeName;
  model?: string;
  effort?: string;
}

export interface Inclusion {
  file: string;
  name: string;
  at: Place;
  /** Values for its variables, already compiled where they were written. */
  bound: Record<string, Template>;
  artifactDir?: Template;
  around: Setting;
}

/** What a stage takes from the containers around it. */
export interface Setting {
  /** The stage, as the user wrote it, that `{stage_dir}` is named for. */
  owner: string;
  variables: Record<string, { text: string | null; at: Place }>;
  /** Whether it runs once for each item, and whether it can read that item. */
  inItem?: boolean;
  seesItem?: boolean;
  /** The fields that the items have, where the list is written in the file. */
  itemFields?: string[];
  /** Otherwise, the reference to the list. */
  itemSource?: string;
  /** Whether other steps may run beside it. */
  isConcurrent?: boolean;
}

/** A stage as YAML gives it. */
export interface Written {
  value: unknown;
  at: At;
  generated?: Generated;
}

/** What only a stage that the compiler writes can have. */
export interface Generated extends Pick<AgentSpec, 'preface' | 'maxRounds' | 'revises' | 'verdictInOutput'> {
  /** It holds a `:`, so no stage of the user's has it. */
  name: string;
  sections?: { heading: string; text: string; path?: string; at?: Place }[];
  members?: Written[];
  standsFor?: string;
  /** A stage before it. Whenever that is skipped, so is this. */
  goesWith?: string;
}

export const listed = (stages: unknown[], holder: At): Written[] =>
  stages.map((value, index) => ({ value, at: holder.in('stages', index) }));

/** A stage once its own fields are read. Its templates come later, when every stage's outputs are known. */
export interface Declaration {
  /** Absent when an error hides them. */
  outcomes?: string[];
  outputs: string[];
  /** What it does with the workspace. Absent for a gate or a container. */
  access?: 'reads' | 'writes' | 'ships';
  isScoped?: boolean;
  /** Whether the pipeline holds it to `scope`, `protect` or `read_only`. */
  isLimited?: boolean;
  /** Whether the engine saves a read-only agent's output among the project's files. */
  savesInTree?: boolean;
  /** The stages inside it. With `loops` they run in order, and without, side by side. */
  members?: { stages: Written[]; loops?: LoopDefinitions['loops']; setting?: Partial<Setting> };
  /** Stages that follow it in its list. */
  companions?: Written[];
  /** Routes that it has unless `on` says otherwise. */
  routes?: WrittenRoutes;
  /** Whether `status == skipped` holds once it is waived, as it does in CCCP. */
  waiverIsSkip?: boolean;
  /** Set if the project lacks what it needs. It is then skipped, and the user is told this. */
  lack?: string;
  /** For a committed plan: its tasks' commands, which are known once it is built. */
  commands?: string[];
  /** Given the stages inside it: why a commit that requires it would always be stale, and what to do. */
  cannotVouch?(inside: KnownStage[]): string | undefined;
  /** Whether no stage may follow it. */
  isLast?: boolean;
  /** The file that it writes, as written. */
  output?: string;
  /** Its own text, in which a later stage's input may be named. */
  mentions?: (string | undefined)[];
  isGate?: boolean;
  /** The choices that a gate takes in a headless run, and at its timeout. */
  headless?: string;
  onTimeout?: string;
  /** `inside` holds its members: one list, or a list of one for each that runs beside others. */
  build(scope: StageScope, inside: Sequence[]): Node | undefined;
}

export interface LoopDefinitions {
  loops: z.output<typeof loopsSchema>;
  at: At;
}

/** A stage as others see it. */
export type KnownStage = Declaration & { name: string; type: string; common: { when?: string[] } };

export interface StageSource extends Written {
  name: string;
  /** The stage before it in its list. */
  previous?: string;
  around: Setting;
}

/** How a stage compiles its templates, and what it can tell before the run. */
export interface StageScope {
  prose(text: string, at: Place): Template;
  path(text: string, at: Place): Template;
  /** One value, whose braces may be left out. */
  reference(text: string, at: Place): Template;
  /** An agent file's body, where only `{{name}}` is read, and only if the name is known. */
  role(text: string, at: Place): Template;
  /** A path to a file that must be there by the time that the stage runs. An optional one only gets a warning. */
  input(text: string, at: Place, isOptional?: boolean): Template;
  /** Whether an earlier stage names the file, and so may be the one to write it. */
  isPromised(written: string, path: string): boolean;
  /** The stage's own `variables`, compiled as if these built-in ones had other values. */
  ownVariables(builtIn?: Record<string, Template>): Record<string, Template>;
  /** The stage's own folder among the artifacts. */
  stageDir: Template;
  /** A stage's name as the program has it. */
  qualified(name: string): string;
  /** The stages inside the named one. */
  inside(name: string): KnownStage[];
  isVariable(name: string): boolean;
  /** The template's text, if it is known at launch. */
  known(template: Template): string | undefined;
  /** Whether its `when` is known at launch not to hold. */
  isOff: boolean;
  /** The stages before this one. */
  earlier(): KnownStage[];
  /** The named stage. It reports one that does not exist, or cannot have run by now. */
  stage(name: string, at: Place): KnownStage | undefined;
  /** The stages read by all the templates compiled so far. */
  reads(): string[];
}
