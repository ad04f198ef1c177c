import { basename, dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { isFile } from '../store/read-text.ts';

export interface AgentFile {
  /** The system prompt. */
  body: string;
  tools?: string[];
  disallowedTools: string[];
  skills?: string[];
  model?: string;
  effort?: string;
}

/** An agent's file and, when it is given an operation, that operation's. */
export function findAgent(name: string, operation: string | undefined, folders: string[], projectDir: string) {
  const isPath = name.includes('/') || name.endsWith('.md');
  const inFolder = (folder: string) => {
    const [flat, nested] = [join(folder, `${name}.md`), join(folder, name, 'agent.md')];
    return operation === undefined ? [flat, nested] : [nested, flat];
  };
  const file = (isPath ? [resolve(projectDir, name)] : folders.flatMap(inFolder)).find(isFile);
  if (!file || operation === undefined) return { file };
  const operationFile = join(dirname(file), `${operation}.md`);
  return { file, operationFile: basename(file) === 'agent.md' && isFile(operationFile) ? operationFile : undefined };
}

/**
 * Front matter is often not valid YAML (an unquoted `: ` in a description is common),
 * so only the entries that Gatewalk uses are parsed, each by itself. Throws if one of those is malformed.
 */
export function parseAgentFile(source: string): AgentFile {
  const text = source.replace(/\r\n?/g, '\n');
  const [whole = '', matter = ''] = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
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
    body: text.slice(whole.length).trim(),
    tools: tools?.some((tool) => /^(\*|all( tools)?)$/i.test(tool)) ? undefined : tools,
    disallowedTools: toolList(entry(/^disallowed[-_]?tools$/i)) ?? [],
    skills: toolList(entry(/^skills$/i)),
    model: word(entry(/^model$/i)),
    effort: word(entry(/^effort$/i))?.toLowerCase(),
  };
}

/** Splits on commas and spaces, but not inside a rule such as `Bash(git log:*)`. */
export function toolList(value: unknown): string[] | undefined {
  if (Array.isArray(value)) return value.flatMap((item) => toolList(item) ?? []);
  return typeof value === 'string' ? (value.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? []) : undefined;
}
