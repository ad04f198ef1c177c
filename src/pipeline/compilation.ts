import type * as z from 'zod';
import type { Digest, Node, Sequence } from '../program/program.ts';
import type { WorkspaceKind } from '../program/site.ts';
import type { Template } from '../program/specs.ts';
import type { Config } from './config.ts';
import type { loopsSchema } from './loops.ts';
import type { Place, Sources } from './sources.ts';
import type { At } from './yaml-file.ts';

/** What all the stages of a pipeline are compiled with. */
export interface Compilation {
  sources: Sources;
  config: Config;
  projectDir: string;
  pipelineDir: string;
  agentFolders: string[];
  workspace: WorkspaceKind;
  /** What the pipeline, or the configuration, says for every stage. */
  defaults: { model?: string; effort?: string; protect: string[] };
  /** Whether the run will answer its own gates. */
  headless: boolean;
  /** Adds a value to the run's store. */
  keep(value: unknown): Digest;
}

/** A stage once its own fields are read. Its templates come later, when every stage's outputs are known. */
export interface Declaration {
  /** Absent when an error hides them. */
  outcomes?: string[];
  outputs: string[];
  /** What it does with the workspace. Absent for a gate or a container. */
  access?: 'reads' | 'writes' | 'ships';
  isScoped?: boolean;
  /** Whether any `scope` or `protect` applies to it. */
  isLimited?: boolean;
  /** Whether the engine saves a read-only agent's output among the project's files. */
  savesInTree?: boolean;
  /** The stages inside it. With `loops` they run in order, and without, side by side. */
  members?: { stages: unknown[]; at: At; loops?: LoopDefinitions['loops'] };
  /** Its own text, in which a later stage's input may be named. */
  mentions: (string | undefined)[];
  /** A gate's headless choice. */
  headless?: string;
  /** `inside` holds its members: one list, or a list of one for each that runs beside others. */
  build(scope: StageScope, inside: Sequence[]): Node | undefined;
}

export interface LoopDefinitions {
  loops: z.output<typeof loopsSchema>;
  at: At;
}

/** A stage as others see it. */
export type KnownStage = Declaration & { name: string; type: string; common: { when?: string[] } };

export interface StageSource {
  name: string;
  value: unknown;
  at: At;
}

/** How a stage compiles its templates, and what it can tell before the run. */
export interface StageScope {
  prose(text: string, at: Place): Template;
  path(text: string, at: Place): Template;
  /** An agent file's body, where only `{{name}}` is read, and only if the name is known. */
  role(text: string, at: Place): Template;
  isVariable(name: string): boolean;
  /** The template's text, if it is known at launch. */
  known(template: Template): string | undefined;
  /** The stages before this one. */
  earlier(): KnownStage[];
  /** The named stage. It reports one that does not exist, or cannot have run by now. */
  stage(name: string, at: Place): KnownStage | undefined;
  /** The stages read by all the templates compiled so far. */
  reads(): string[];
}
