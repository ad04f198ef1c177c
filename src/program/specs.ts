/** The text behind a program's digests. Activities read these from the store; the workflow never does. */
export type Spec = AgentSpec | CommandSpec | ConditionSpec | GateSpec;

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

export type JsonSchema = Record<string, unknown>;

export interface AgentSpec {
  kind: 'agent';
  agent: string;
  role: Template;
  task: { text: Template } | { file: Template };
  inputs: Template[];
  output?: Template;
  /** Names, with what each should hold. The agent writes them to a file. */
  outputs: Record<string, string>;
  /** Outcomes, with the line that gives each. */
  verdicts?: Record<string, string>;
  schema?: JsonSchema;
  /** Names, with a JSON pointer into the result that `schema` describes. */
  pointers: Record<string, string>;
  tools: string[];
  readOnly: boolean;
  model?: string;
  effort?: string;
  maxTurns?: number;
  timeouts: Timeouts;
}

export interface CommandSpec {
  kind: 'command';
  script: string;
  env: Record<string, Template>;
  /** Like `env`, but each variable holds the path of a file that holds the value. */
  envFiles: Record<string, Template>;
  outputs: Record<string, string>;
  timeouts: Timeouts;
}

export interface ConditionSpec {
  kind: 'condition';
  all: Condition[];
}

export interface GateSpec {
  kind: 'gate';
  prompt: Template;
  artifacts: Template[];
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

export type RuntimeName = 'claude' | 'scripted';

/** What all the steps of a run share. */
export interface RunContext {
  /** Values given at launch. */
  variables: Record<string, string>;
  runtime: RuntimeName;
  /** For the scripted runtime: each stage's replies, a round each. */
  scenario?: Record<string, ScriptedReply[]>;
  permissionMode?: string;
  claudeConfigDir?: string;
}

/** What a finished step leaves for templates, later agents and people. */
export interface StepData {
  summary: string;
  /** What it has to tell the stage that its outcome leads to. */
  feedback: string;
  outputs: Record<string, unknown>;
}

/** A gate as a person sees it. */
export interface GateText {
  prompt: string;
  artifacts: string[];
  findings?: { stage: string; text: string };
}

/** The most text in one file, value or prompt. `claude` reads at most 10 MB. */
export const MAX_TEXT_BYTES = 8 * 1024 * 1024;
