import { readdirSync } from 'node:fs';
import { findAgent, parseAgentFile, type AgentFile } from '../agents/agent-file.ts';
import { KNOWN_TOOLS, toolName } from '../agents/tools.ts';
import { messageOf } from '../program/errors.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import type { Compilation } from './compilation.ts';
import { EFFORTS } from './fields.ts';
import type { Place } from './sources.ts';
import type { At } from './yaml-file.ts';

export interface Agent extends Omit<AgentFile, 'body'> {
  /** The parts of its system prompt, each with the file it came from. */
  role: { text: string; at: Place }[];
}

export function loadAgent(
  name: string,
  operation: string | undefined,
  at: At,
  compilation: Compilation,
): Agent | undefined {
  const { file, operationFile } = findAgent(name, operation, compilation.agentFolders, compilation.projectDir);
  if (!file) {
    const likely = nearest(name, compilation.agentFolders.flatMap(agentsIn));
    const fix = likely
      ? `Did you mean "${likely}"?`
      : `Write it as agents/${name}.md beside the pipeline, or in .claude/agents.`;
    at.in('agent').error(
      /\/|\.md$/.test(name) ? `There is no file ${name} in the project.` : `There is no agent "${name}". ${fix}`,
    );
    return undefined;
  }
  if (operation !== undefined && !operationFile) {
    at.in('operation').error(
      `"${name}" has no operation "${operation}". That needs ${name}/agent.md and ${name}/${operation}.md.`,
    );
  }
  const [agent, extra] = [file, operationFile].map((path) =>
    path ? readAgent(path, at.in('agent'), compilation) : undefined,
  );
  return agent && { ...agent, role: [...agent.role, ...(extra?.role ?? [])] };
}

function readAgent(file: string, namedAt: Place, { sources }: Compilation): Agent | undefined {
  const text = sources.read(file, namedAt);
  if (text === undefined) return undefined;
  const at = sources.wholeFile(file);
  try {
    const { body, ...agent } = parseAgentFile(text);
    if (agent.effort && !(EFFORTS as readonly string[]).includes(agent.effort)) {
      at.error(`"${agent.effort}" is not an effort.${suggest(agent.effort, EFFORTS)}`, agent.effort);
    }
    const [tools, disallowedTools = []] = [agent.tools, agent.disallowedTools].map(
      (each) => each && checkTools(each, at),
    );
    return { ...agent, tools, disallowedTools, role: [{ text: body, at }] };
  } catch (error) {
    at.error(`The front matter cannot be read: ${messageOf(error).split('\n')[0]}`);
    return undefined;
  }
}

/** `claude` drops a misspelt tool without a word. Letter case is put right; names that are unlike ours pass. */
export function checkTools(rules: string[], at: Place): string[] {
  return rules.map((rule) => {
    const name = toolName(rule);
    const meant = nearest(name, KNOWN_TOOLS);
    if (meant?.toLowerCase() === name.toLowerCase()) return meant + rule.slice(name.length);
    if (meant) at.error(`"${name}" is not a tool. Did you mean "${meant}"?`, name);
    return rule;
  });
}

function agentsIn(folder: string) {
  try {
    return readdirSync(folder).map((entry) => entry.replace(/\.md$/, ''));
  } catch {
    return [];
  }
}
