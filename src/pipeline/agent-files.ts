import { readdirSync } from 'node:fs';
import {
  findAgent,
  findBlock,
  findOperation,
  parseAgentFile,
  splitFrontMatter,
  type AgentFile,
} from '../agents/agent-file.ts';
import { applyOverlay, overlayTag, strayTag } from '../agents/overlay.ts';
import { CLI_NAMES, notARuntime } from '../agents/runtimes/index.ts';
import { KNOWN_TOOLS, toolName } from '../agents/tools.ts';
import { messageOf } from '../program/errors.ts';
import type { RoleSource } from '../program/specs.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import type { Compilation } from './compilation.ts';
import { EFFORTS } from './fields.ts';
import type { Place } from './sources.ts';
import type { At } from './yaml-file.ts';

export interface Agent extends Omit<AgentFile, 'body'> {
  /** The parts of its system prompt, each with the file it came from. */
  role: { text: string; at: Place; sources: RoleSource[] }[];
}

/** One file of a prompt. */
interface Layer {
  file: string;
  matter: string;
  body: string;
  at: Place;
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
    const likely = nearest(name, compilation.agentFolders.flatMap(agentsIn));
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
  const layers = readLayers(files, at.in('agent'), compilation, splitFrontMatter);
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
  const more = readLayers(operationFiles, at.in('agent'), compilation, splitFrontMatter);
  return agent && more && { ...agent, role: [...agent.role, promptOf(more)] };
}

export function loadBlock(name: string, source: string, namedAt: Place, compilation: Compilation) {
  const found = findBlock(name, compilation.agentFolders);
  const files = compilation.dialect?.rebase(name, 'block', found) ?? found;
  if (files.length > 0) {
    const layers = readLayers(files, namedAt, compilation, (text) => ({ matter: '', body: text.trim() }));
    return layers && promptOf(layers);
  }
  if (compilation.dialect) compilation.dialect.missingBlock(name, source, namedAt);
  else namedAt.error(`There is no ${name}.block.md in the agent folders.`, source);
  return undefined;
}

/** The first of the files, and those that it is laid over. In a worca flow, a file with no tag is an overlay too. */
function readLayers(
  files: string[],
  namedAt: Place,
  { sources, dialect }: Compilation,
  split: typeof splitFrontMatter,
): Layer[] | undefined {
  const layers: Layer[] = [];
  for (const file of files) {
    const text = sources.read(file, namedAt);
    if (text === undefined) return undefined;
    const layer = { file, ...split(text), at: sources.wholeFile(file) };
    layers.push(layer);
    const stray = layers.length < files.length && strayTag(layer.body);
    if (stray)
      layer.at.error(
        'To extend the file beneath this one, start with <!-- append -->. To replace it, remove this line.',
        stray,
      );
    if (!dialect && !overlayTag(layer.body)) break;
  }
  const lowest = layers.at(-1);
  if (lowest && overlayTag(lowest.body) === 'append') {
    lowest.at.error(
      'There is nothing for this to extend: no later agent folder has a file of its name. Rename it, or remove this tag.',
      lowest.body.split('\n')[0],
    );
  }
  return layers;
}

function promptOf(layers: Layer[]): Agent['role'][number] {
  const text = layers.reduceRight<string | undefined>((beneath, { body, at }) => {
    if (beneath === undefined && !overlayTag(body)) return body;
    const overlaid = applyOverlay(beneath ?? '', body);
    for (const { message, near } of overlaid.warnings) at.warn(message, near);
    return overlaid.text;
  }, undefined);
  const sources = layers.toReversed().map(({ file, body }, index): RoleSource => {
    return { file, how: index === 0 ? 'base' : (overlayTag(body) ?? 'replace'), text: body };
  });
  return { text: text ?? '', at: placeAmong(layers, 'body'), sources };
}

/** Reports in the file that has the text in question. */
function placeAmong(layers: Layer[], part: 'matter' | 'body'): Place {
  const holder = (near = '') => (layers.find((layer) => layer[part].includes(near)) ?? layers[0])?.at;
  return {
    error: (message, near) => holder(near)?.error(message, near),
    warn: (message, near) => holder(near)?.warn(message, near),
  };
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

function agentsIn(folder: string) {
  try {
    return readdirSync(folder).map((entry) => entry.replace(/\.md$/, ''));
  } catch {
    return [];
  }
}
