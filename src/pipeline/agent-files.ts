import { basename } from 'node:path';
import {
  findAgent,
  findBlock,
  findOperation,
  parseAgentFile,
  splitFrontMatter,
  type AgentFile,
} from '../agents/agent-file.ts';
import { CLI_NAMES, notARuntime } from '../agents/runtimes/index.ts';
import { KNOWN_TOOLS, toolName } from '../agents/tools.ts';
import { messageOf } from '../program/errors.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import { namesInFolder } from './agent-folders.ts';
import type { Compilation } from './compilation.ts';
import { EFFORTS } from './fields.ts';
import { checkNearMisses, placeAmong, promptOf, readLayers, type Layer, type Prompt } from './prompt-layers.ts';
import type { Place } from './sources.ts';
import type { At } from './yaml-file.ts';

export interface Agent extends Omit<AgentFile, 'body'> {
  /** The parts of its system prompt. */
  role: Prompt[];
}

export function loadAgent(
  name: string,
  operation: string | undefined,
  at: At,
  compilation: Compilation,
): Agent | undefined {
  const found = findAgent(name, operation, compilation.agentFolders, compilation.projectDir);
  const files = compilation.dialect?.rebase(name, 'agent', found) ?? found;
  if (files.length === 0) {
    const likely = nearest(
      name,
      compilation.agentFolders.flatMap(namesInFolder).map((entry) => basename(entry, '.md')),
    );
    const fix = likely
      ? `Did you mean "${likely}"?`
      : compilation.dialect
        ? `Write it as .claude/agents/${name}.md.`
        : `Write it as agents/${name}.md beside the pipeline, or in .claude/agents.`;
    at.in('agent').error(
      /\/|\.md$/.test(name) ? `There is no file ${name} in the project.` : `There is no agent "${name}". ${fix}`,
    );
    return undefined;
  }
  checkNearMisses(name, compilation);
  const layers = readRole(files, at.in('agent'), compilation);
  const agent = layers && agentOf(layers);
  if (!layers || operation === undefined) return agent;
  const operationFiles = findOperation(
    operation,
    layers.map(({ file }) => file),
  );
  if (operationFiles.length === 0) {
    at.in('operation').error(
      `"${name}" has no operation "${operation}". That needs ${name}/agent.md and ${name}/${operation}.md.`,
    );
    return agent;
  }
  const more = readRole(operationFiles, at.in('agent'), compilation);
  return agent && more && { ...agent, role: [...agent.role, promptOf(more)] };
}

/** Front matter alone is an agent too, unless it takes the place of a prompt. */
function readRole(files: string[], namedAt: Place, compilation: Compilation) {
  const layers = readLayers(files, namedAt, compilation, splitFrontMatter);
  for (const [index, { matter, body, at }] of (layers ?? []).entries()) {
    if (!body && index < files.length - 1)
      at.error('This file has no prompt, and hides the one beneath it. To keep that, add the line <!-- append -->.');
    else if (!body && !matter.trim()) at.error("This file is empty. Write the agent's prompt in it.");
  }
  return layers;
}

export function loadBlock(name: string, source: string, namedAt: Place, compilation: Compilation) {
  const found = findBlock(name, compilation.agentFolders);
  const files = compilation.dialect?.rebase(name, 'block', found) ?? found;
  if (files.length > 0) {
    checkNearMisses(`${name}.block`, compilation);
    const layers = readLayers(files, namedAt, compilation, (text) => ({ matter: '', body: text.trim() }));
    return layers && promptOf(layers);
  }
  if (compilation.dialect) compilation.dialect.missingBlock(name, source, namedAt);
  else namedAt.error(`There is no ${name}.block.md in the agent folders.`, source);
  return undefined;
}

/** Each key of an overlay's front matter takes the place of the one beneath it. */
function agentOf(layers: Layer[]): Agent | undefined {
  let matter = '';
  let agent: AgentFile | undefined;
  for (const layer of layers.toReversed()) {
    matter += layer.matter;
    try {
      agent = parseAgentFile(`---\n${matter}---`);
    } catch (error) {
      layer.at.error(`The front matter cannot be read: ${messageOf(error).split('\n')[0]}`);
      return undefined;
    }
  }
  if (!agent) return undefined;
  const { skills, model, effort } = agent;
  const at = placeAmong(layers, 'matter');
  if (effort && !(EFFORTS as readonly string[]).includes(effort))
    at.error(`"${effort}" is not an effort.${suggest(effort, EFFORTS)}`, effort);
  const runtime = CLI_NAMES.find((name) => name === agent.runtime);
  if (agent.runtime && !runtime) at.error(notARuntime(agent.runtime), agent.runtime);
  const [tools, disallowedTools = []] = [agent.tools, agent.disallowedTools].map(
    (each) => each && checkTools(each, at),
  );
  return { tools, disallowedTools, skills, runtime, model, effort, role: [promptOf(layers)] };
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
