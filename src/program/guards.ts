/** What an agent's tools may not do. Shell, path and domain rules are the project's additions to the built-in ones. */
export interface ToolPolicy {
  /** A command is refused if it has all the `words` of a rule, or if the rule's regular expression is found in it. */
  denyCommands: (({ words: string[] } | { pattern: string }) & { reason?: string })[];
  /** Whole commands that are let through although a command rule would refuse them. A word may be a glob. */
  allowCommands: string[][];
  /** Names of git remotes, or hosts, that no command may reach. */
  denyRemotes: string[];
  /** In the style of `.gitignore`. */
  denyPaths: string[];
  allowPaths: string[];
  /** Each includes its subdomains. */
  denyDomains: string[];
  /** Set where only the pipeline's own stages may commit or push. */
  commitBoundary: boolean;
  /** The only ones that it may use. When absent, any. */
  skills?: string[];
  subagents?: string[];
  grant?: Grant;
}

/** An agent's tools, where its runtime cannot take any away and the guards must. */
export interface Grant {
  shell: 'any' | 'reading' | 'none';
  /** The files and folders that it may edit. */
  writable: string[];
  mcpServers: string[];
}

/** A script that the engine runs on an agent's work. */
export interface GuardCheck {
  /** The project's check, or else the script's first line. */
  name: string;
  script: string;
}

export interface Guards extends ToolPolicy {
  afterEdit: (GuardCheck & { files: string[] })[];
  beforeFinish: GuardCheck[];
  /** How often a failing `beforeFinish` check sends the agent back to work. */
  maxBlocks: number;
}

/** Stands for the hooks' URL in a runtime's settings file, until the shim knows its port. */
export const HOOK_URL = 'gatewalk-hook-url';
