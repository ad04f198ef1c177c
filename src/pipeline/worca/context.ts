import type { Sources } from '../sources.ts';
import type { At } from '../yaml-file.ts';
import type { LibraryFlow } from './library-flow.ts';
import type { Settings } from './settings.ts';

/** What all the stages of a flow are translated with. */
export interface FlowContext {
  settings: Settings;
  /** Where the settings are. */
  at: At;
  /** The folder that holds `.claude`. */
  root: string;
  /** The overlay tiers, from the top. */
  agentFolders: string[];
  schemaFolders: string[];
  sources: Sources;
  library: LibraryFlow;
  /** Whether the run was given a plan. */
  hasPlan: boolean;
}

/** A stage of the flow, with what the settings and the defaults add to it. */
export interface Entry {
  name: string;
  agent: string;
  schema?: string;
  prompt_block?: string;
  enabled: boolean;
  post: boolean;
  /** Whether it names an agent other than worca's own for it. */
  hasOwnAgent: boolean;
  on: Record<string, { goto: string; loop?: string }>;
  outputs?: Record<string, string>;
  at: At;
  agentAt: At;
}
