import type { Guards } from './guards.ts';
import type { NotificationSettings } from './notice.ts';
import type { WorkspaceKind } from './site.ts';

/** The text behind a program's digests. Activities read these from the store; the workflow never does. */
export type Spec = AgentSpec | CommandSpec | ConditionSpec | ItemsSpec | GateSpec | ActionSpec;
export type ActionSpec =
  | CommitSpec
  | PullRequestSpec
  | HandoffSpec
  | PlanSpec
  | ChangesSpec
  | MergeFindingsSpec
  | ConfirmFixSpec
  | ReviewReportSpec
  | { kind: 'worktree' }
  | { kind: 'reset' }
  | { kind: 'open_item' }
  | { kind: 'merge_item' };

/** Parsed, with every name resolved and the file's own variables expanded. Values put into it are never parsed. */
export type Template = Part[];
export type Part =
  string | { path: string[] } | { value: Template; fallback: string } | { test: Template; yes: Template; no: Template };

export interface Condition {
  value: Template;
  negated: boolean;
  /** Any of these counts as equal. */
  equals: string[];
}

export interface Timeouts {
  totalMs: number;
  idleMs?: number;
}

export const CHECK_TIMEOUTS: Timeouts = { totalMs: 60 * 60_000 };

/** What a step may change, as the tree shows it afterwards. */
export interface TreeRules {
  readOnly: boolean;
  /** Globs, or references to lists of them. When absent, anything. */
  scope?: Template[];
  protect: Template[];
}

export type JsonSchema = Record<string, unknown>;

/** One file of an agent's role. */
export interface RoleSource {
  file: string;
  how: 'base' | 'append' | 'replace';
  text: string;
}

/** What an agent's file decides. */
export interface Persona {
  agent: string;
  role: Template;
  /** The lowest layer first. */
  roleSources: RoleSource[];
  tools: string[];
  /** The only ones that it may use, if it has the tool at all. When absent, any. */
  skills?: string[];
  subagents?: string[];
  runtime: RuntimeName;
  model?: string;
  effort?: string;
}

export interface AgentSpec extends TreeRules, Persona {
  kind: 'agent';
  /** Other agents that take its place, by a value in lower case. */
  choice?: { by: Template; cases: Record<string, Persona> };
  task: { text: Template } | { file: Template };
  /** Said before the task, to an agent that plans or judges it and does not do it. */
  preface?: string;
  /** More parts of the prompt. A `path` ends the text. */
  sections: { heading: string; text: string; path?: Template }[];
  maxRounds?: number;
  /** Whether a later round may mend other files, and leave `output` as the first wrote it. */
  revises?: boolean;
  /** Whether the verdict is a line of `output`, and not of the final message. */
  verdictInOutput?: boolean;
  mcpServers?: McpServers;
  /** Where `outputs` are written. */
  outputsFile: Template;
  inputs: Template[];
  output?: Template;
  /** Names, with what each should hold. The agent writes them to a file. */
  outputs: Record<string, string>;
  /** Outcomes, with the line that gives each. */
  verdicts?: Record<string, string>;
  schema?: JsonSchema;
  /** Names, with a JSON pointer into the result that `schema` describes. */
  pointers: Record<string, string>;
  maxTurns?: number;
  timeouts: Timeouts;
}

export interface CommandSpec extends TreeRules {
  kind: 'command';
  /** The project's check that this is. It is not run twice on one tree. */
  check?: string;
  script: string;
  /** In place of `script`: a field of an item that the user wrote. */
  scriptFrom?: Template;
  env: Record<string, Template>;
  /** Like `env`, but each variable holds the path of a file that holds the value. */
  envFiles: Record<string, Template>;
  outputs: Record<string, string>;
  outputsFile?: Template;
  timeouts: Timeouts;
}

export type McpServers = Record<string, { command: string; args?: string[]; env?: Record<string, string> }>;

export interface ItemsSpec {
  kind: 'items';
  list?: unknown[];
  from?: Template;
  /** Readers run in any order. Writers run one by one, or at once where their `files` allow. */
  order: 'any' | 'one_by_one' | 'by_files';
}

export interface HandoffSpec {
  kind: 'handoff';
  file: Template;
  project?: Template;
  variables: Record<string, Template>;
}

export interface PlanSpec {
  kind: 'read_plan';
  file: Template;
  /** A committed plan is read at launch, so that nothing in the run can change it. */
  text?: string;
}

export interface ChangesSpec {
  kind: 'read_changes';
  base: Template;
  exclude: Template[];
  maxFiles?: number;
  required: boolean;
  patchFile: Template;
}

export interface MergeFindingsSpec {
  kind: 'merge_findings';
  /** Each reviewer's list. */
  from: Record<string, Template>;
}

export interface ConfirmFixSpec {
  kind: 'confirm_fix';
  /** The stage that made the fix. */
  fix: string;
  tests: Template;
  script: string;
}

export interface ReviewReportSpec {
  kind: 'review_report';
  findings: Template;
  resolutions: Template;
  /** Command stages. The last of them that ran counts. */
  checks: string[];
  subject: Template;
  output: Template;
}

export interface CommitSpec {
  kind: 'commit';
  message: Template;
  allowEmpty: boolean;
  requires: string[];
}

export interface PullRequestSpec {
  kind: 'pr';
  title: Template;
  body: Template;
  draft: boolean;
  /** The commit stages before it. It pushes what the last of them that ran has made. */
  commits: string[];
  requires: string[];
}

export interface CommitStyle {
  /** A pattern with `{id}`, `{pipeline_name}` and `{slug}`. */
  branch: string;
  /** `plain`, `conventional`, or a pattern with `{subject}`. */
  style: string;
  trailers: string[];
}

export interface ConditionSpec {
  kind: 'condition';
  all: Condition[];
}

export interface GateSpec {
  kind: 'gate';
  prompt: Template;
  artifacts: Template[];
  /** The gate of a loop that has no rounds. */
  isDirect?: boolean;
  /** Meant for the agent that started the run to answer. */
  forAgent?: boolean;
}

/** One reply of the scripted runtime. */
export interface ScriptedReply {
  say: string;
  write?: Record<string, string>;
  output?: string;
  outputs?: Record<string, unknown>;
  result?: unknown;
  delayMs?: number;
}

/** One of those in src/agents/runtimes. */
export type RuntimeName = string;

/** What all the steps of a run share. */
export interface RunContext {
  /** Values given at launch. */
  variables: Record<string, string>;
  /** For the scripted runtime, which then stands in for all: each stage's replies, a round each. */
  scenario?: Record<string, ScriptedReply[]>;
  permissionMode?: string;
  claudeConfigDir?: string;
  workspace: WorkspaceKind;
  /** Which of the stages that ship work the pipeline has. */
  ships: { commit: boolean; pr: boolean };
  needs: {
    /** Each with an agent that runs on it. None, in a scripted run. */
    runtimes: Record<RuntimeName, string>;
    /** A stage whose `scope`, `protect` or `read_only` cannot be held to without them. */
    snapshots?: string;
    /** A gate that a headless run cannot get past. */
    person?: string;
  };
  guards: Guards;
  notifications: NotificationSettings;
  project: {
    checks: Record<string, string>;
    copy: string[];
    setup?: string;
    base?: string;
    remote: string;
    commit: CommitStyle;
  };
}

/** What a finished step leaves for templates, later agents and people. */
export interface StepData {
  summary: string;
  /** What it has to tell the stage that its outcome leads to. */
  feedback: string;
  /** The file that `feedback` came from. */
  file?: string;
  outputs: Record<string, unknown>;
  /** Files that it changed and may not, each with the tree that has it unchanged. */
  strays?: { path: string; tree: string }[];
}

/** A gate as a person sees it. */
export interface GateText {
  prompt: string;
  artifacts: string[];
  forAgent?: boolean;
  findings?: { stage: string; text: string };
  /** What the run has changed so far, as `git diff --stat` shows it. */
  changes?: string;
  /** Where the files are, for an item that has a worktree of its own. */
  worktree?: string;
}

/** The most text in one file, value or prompt. `claude` reads at most 10 MB. */
export const MAX_TEXT_BYTES = 8 * 1024 * 1024;
