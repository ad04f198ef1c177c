import type { Sources } from '../sources.ts';
import type { At } from '../yaml-file.ts';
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
}

/** A stage of the flow, with what the settings and the defaults add to it. */
export interface Entry {
  name: string;
  agent: string;
  schema?: string;
  prompt_block?: string;
  enabled: boolean;
  post: boolean;
  /** Enabled, and of a kind that Gatewalk can run. */
  runs: boolean;
  on: Record<string, { goto: string; loop?: string }>;
  outputs?: Record<string, string>;
  at: At;
  agentAt: At;
}
