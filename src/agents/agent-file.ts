import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { orNothing } from '../program/or-nothing.ts';
import { isFile } from '../store/read-text.ts';

export interface AgentFile {
  /** The system prompt. */
  body: string;
  tools?: string[];
  disallowedTools: string[];
  skills?: string[];
  runtime?: string;
  model?: string;
  effort?: string;
}

/** Every file of an agent's name, in the search order. A path comes before those that it can extend. */
export function findAgent(name: string, operation: string | undefined, folders: string[], projectDir: string) {
  const path = name.includes('/') || name.endsWith('.md') ? resolve(projectDir, name) : undefined;
  const plain = path ? basename(basename(path) === 'agent.md' ? dirname(path) : path, '.md') : name;
  const named = folders.flatMap((folder) => {
    const [flat, nested] = [join(folder, `${plain}.md`), join(folder, plain, 'agent.md')];
    return (operation === undefined ? [flat, nested] : [nested, flat]).find(exists) ?? [];
  });
  if (!path) return existing(named);
  return isFile(path) ? existing([path, ...named.slice(named.indexOf(path) + 1)]) : [];
}

export const findOperation = (operation: string, agentFiles: string[]) =>
  existing(agentFiles.flatMap((file) => (basename(file) === 'agent.md' ? join(dirname(file), `${operation}.md`) : [])));

export const findBlock = (name: string, folders: string[]) =>
  existing(folders.map((folder) => join(folder, `${name}.block.md`)));

/** A broken link counts, so that it is reported and not passed over. */
const exists = (path: string) => orNothing(() => lstatSync(path)) !== undefined;

/** A file that two folders lead to must not be laid over itself. */
function existing(paths: string[]): string[] {
  const found = paths.filter(exists);
  const real = found.map((path) => (isFile(path) ? realpathSync(path) : path));
  return found.filter((_, index) => real.indexOf(real[index] ?? '') === index);
}

export function splitFrontMatter(source: string) {
  const text = source.replace(/\r\n?/g, '\n');
  const [whole = '', matter = ''] = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  return { matter, body: text.slice(whole.length).trim() };
}

/**
 * Front matter is often not valid YAML (an unquoted `: ` in a description is common),
 * so only the entries that Gatewalk uses are parsed, each by itself. Throws if one of those is malformed.
 */
export function parseAgentFile(source: string): AgentFile {
  const { matter, body } = splitFrontMatter(source);
  const entries = matter.split(/^(?=[\w-]+[ \t]*:)/m);

  function entry(key: RegExp): unknown {
    const found = entries.findLast((each) => key.test(each.slice(0, each.indexOf(':')).trim()));
    // A bare `*`, for all tools, would be an alias to YAML.
    const value = found?.slice(found.indexOf(':') + 1).replace(/^\s*\*\s*$/, '"*"');
    return value === undefined
      ? undefined
      : (parse(`value: ${value}`, { logLevel: 'error' }) as { value: unknown }).value;
  }
  const word = (value: unknown) => (typeof value === 'string' && !/^inherit$/i.test(value) ? value : undefined);
  const tools = toolList(entry(/^(allowed[-_]?)?tools$/i));
  return {
    body,
    tools: tools?.some((tool) => /^(\*|all( tools)?)$/i.test(tool)) ? undefined : tools,
    disallowedTools: toolList(entry(/^disallowed[-_]?tools$/i)) ?? [],
    skills: toolList(entry(/^skills$/i)),
    runtime: word(entry(/^runtime$/i))?.toLowerCase(),
    model: word(entry(/^model$/i)),
    effort: word(entry(/^effort$/i))?.toLowerCase(),
  };
}

/** Splits on commas and spaces, but not inside a rule such as `Bash(git log:*)`. */
export function toolList(value: unknown): string[] | undefined {
  if (Array.isArray(value)) return value.flatMap((item) => toolList(item) ?? []);
  return typeof value === 'string' ? (value.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? []) : undefined;
}
