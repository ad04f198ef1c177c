import { homedir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_TOOLS, toolName } from '../../agents/tools.ts';
import { own } from '../../program/own.ts';
import { nearest } from '../../templates/suggest.ts';
import { checkTools } from '../agent-files.ts';
import { namesInFolder } from '../agent-folders.ts';
import { BUILT_IN_AGENTS } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';

const CLAUDES_SUBAGENTS = ['general-purpose', 'Explore', 'Plan'];
const BY_NAME = { Skill: 'skills', Agent: 'subagents' } as const;

type Kind = 'tools' | 'skills' | 'subagents';

/** The tool rules that `governance.dispatch` gives an agent. A list in the agent's own file can only narrow them. */
export function toolsOf(agent: string, listed: string[] | undefined, context: FlowContext): string[] {
  const tools = grantOf('tools', agent, context);
  if (!tools.hasWildcard && tools.named.length === 0) return [];
  const wanted = listed?.map((rule) => rule.replace(/^Task\b/, 'Agent'));
  const plain = [...tools.named, ...tools.admit(wanted?.map(toolName) ?? DEFAULT_TOOLS)].filter(
    (rule) => !['Skill', 'Agent', 'Task'].includes(toolName(rule)),
  );
  const byName = Object.entries(BY_NAME).flatMap(([tool, kind]) => {
    if (tools.admit([tool], true).length === 0 && !tools.named.includes(tool)) return [];
    const { named, hasWildcard, hasDenials, admit } = grantOf(kind, agent, context);
    // A guard takes a list of what is allowed, so "all but these" becomes the installed ones but these.
    if (hasWildcard && !hasDenials) return [tool];
    return [...named, ...admit(installed(kind, context.root))].map((name) => `${tool}(${name})`);
  });
  const granted = [...new Set([...plain, ...byName])];
  return wanted ? granted.flatMap((rule) => narrow(rule, wanted)) : granted;
}

function grantOf(kind: Kind, agent: string, { settings, at }: FlowContext) {
  const {
    always_disallowed: never,
    default_denied: optIn,
    per_agent_allow: lists,
  } = settings.governance.dispatch[kind];
  const written = own(lists, agent) ?? (BUILT_IN_AGENTS.includes(agent) ? [] : ['none']);
  const entries = written.length > 0 ? written : (own(lists, '_defaults') ?? ['*']);
  const spelt = (names: string[], ...path: string[]) =>
    kind === 'tools' ? checkTools(names, at.in('governance', 'dispatch', kind, ...path)) : names;
  const isIn = (patterns: string[]) => (rule: string) =>
    patterns.some((pattern) =>
      pattern.endsWith('*') ? rule.startsWith(pattern.slice(0, -1)) : toolName(pattern) === toolName(rule),
    );
  const [isNever, isOptIn] = [isIn(spelt(never, 'always_disallowed')), isIn(spelt(optIn, 'default_denied'))];
  const names = entries.filter((entry) => !/^(?:\*|none)$/i.test(entry));
  const hasWildcard = entries.includes('*');
  return {
    named: spelt(names, 'per_agent_allow', written.length > 0 ? agent : '_defaults').filter((name) => !isNever(name)),
    hasWildcard,
    hasDenials: never.length + optIn.length > 0,
    /** Those that need not be named. */
    admit: (candidates: string[], isOpen = hasWildcard) =>
      candidates.filter((name) => isOpen && !isNever(name) && !isOptIn(name)),
  };
}

function narrow(rule: string, wanted: string[]): string[] {
  if (wanted.includes(rule) || wanted.includes(toolName(rule))) return [rule];
  return wanted.filter((each) => toolName(each) === rule);
}

function installed(kind: 'skills' | 'subagents', root: string): string[] {
  const entries = [root, homedir()].flatMap((dir) =>
    namesInFolder(join(dir, '.claude', kind === 'skills' ? 'skills' : 'agents')),
  );
  if (kind === 'skills') return entries.filter((entry) => /^[\w-]+$/.test(entry));
  return [...CLAUDES_SUBAGENTS, ...entries.flatMap((entry) => /^([\w-]+)\.md$/.exec(entry)?.[1] ?? [])];
}

export function warnIfLockedDown({ agent, agentAt }: Entry, { settings }: FlowContext) {
  const lists = settings.governance.dispatch.tools.per_agent_allow;
  if (BUILT_IN_AGENTS.includes(agent) || own(lists, agent)) return;
  const likely = nearest(agent, Object.keys(lists));
  agentAt.warn(
    `The custom agent "${agent}" has no tools, skills or subagents. Grant it some in governance.dispatch.tools.per_agent_allow${likely ? `, which has "${likely}"` : ''}.`,
  );
}
