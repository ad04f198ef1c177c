import type { Digest, Node } from '../program/program.ts';
import type { Template } from '../program/specs.ts';
import type { Config } from './config.ts';
import type { Place, Sources } from './sources.ts';
import type { At } from './yaml-file.ts';

/** What all the stages of a pipeline are compiled with. */
export interface Compilation {
  sources: Sources;
  config: Config;
  projectDir: string;
  pipelineDir: string;
  agentFolders: string[];
  /** The pipeline's own `model` and `effort`. */
  defaults: { model?: string; effort?: string };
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
  /** Whether it may create files. */
  writes: boolean;
  /** Its own text, in which a later stage's input may be named. */
  mentions: (string | undefined)[];
  /** A gate's headless choice. */
  headless?: string;
  build(scope: StageScope): Node | undefined;
}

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
  earlier(): Declaration[];
  /** The stages read by all the templates compiled so far. */
  reads(): string[];
}
