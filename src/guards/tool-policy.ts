import { resolve } from 'node:path';
import { messageOf } from '../program/errors.ts';
import type { ToolPolicy } from '../program/guards.ts';
import { boundaryRefusal, commandRefusal } from './command-rules.ts';
import { grantRefusal } from './grant.ts';
import { domainRefusal, fetchedBy, remoteRefusal } from './hosts.ts';
import { pathsNamedBy, spelledBy } from './path-arguments.ts';
import { pathFrom, pathJudge, type Place } from './paths.ts';
import { expandFolder, simpleCommands } from './shell.ts';

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
  cwd: string;
}

/** Why an agent may not make a call, in words for the model, or undefined if it may. What cannot be judged is refused. */
export function refusal(policy: ToolPolicy, call: ToolCall, place: Place): string | undefined {
  try {
    return judge(policy, call, place) ?? (policy.grant && grantRefusal(policy.grant, call, place.home));
  } catch (error) {
    return `This call is refused because it could not be checked: ${messageOf(error)}. Correct it, or split it into simpler ones.`;
  }
}

function judge(policy: ToolPolicy, { tool, input, cwd }: ToolCall, place: Place): string | undefined {
  const text = (key: string) => (typeof input[key] === 'string' ? input[key] : '');
  const absolute = (path: string, from = cwd) => pathFrom(from, expandFolder(path, cwd, place.home));
  const denies = pathJudge(policy, place);
  const pathRefusal = (path: string) => {
    const pattern = denies(path);
    return (
      pattern &&
      `${resolve(path)} is off limits, as this project denies \`${pattern}\`. Work without it, or report that it is needed.`
    );
  };

  switch (tool) {
    case 'Bash':
      if (typeof input.command !== 'string') throw new Error('it has no command');
      return firstOf(
        simpleCommands(input.command, cwd, place.home),
        (command) =>
          (policy.commitBoundary ? boundaryRefusal(command) : undefined) ??
          commandRefusal(policy, command) ??
          remoteRefusal(policy.denyRemotes, command) ??
          domainRefusal(policy.denyDomains, fetchedBy(command)) ??
          firstOf(pathsNamedBy(command, place.home), pathRefusal),
      );
    case 'Read':
    case 'Edit':
    case 'Write':
    case 'MultiEdit':
      return pathRefusal(absolute(text('file_path')));
    case 'NotebookEdit':
      return pathRefusal(absolute(text('notebook_path')));
    case 'Grep':
    case 'Glob': {
      const folder = absolute(text('path'));
      const globs = tool === 'Glob' ? [text('pattern')] : text('glob').split(/\s+|,(?![^{]*\})/);
      const named = globs.filter((glob) => !glob.startsWith('!')).flatMap((glob) => spelledBy(absolute(glob, folder)));
      return firstOf([`${folder}/`, ...named], pathRefusal);
    }
    case 'WebFetch':
      return domainRefusal(policy.denyDomains, [text('url')]);
    case 'Skill':
      return unlisted('skill', text('skill').replace(/^\//, ''), policy.skills);
    case 'Agent':
    case 'Task':
      return unlisted('subagent', text('subagent_type') || 'general-purpose', policy.subagents);
    default:
      return undefined;
  }
}

function unlisted(kind: string, name: string, listed: string[] | undefined): string | undefined {
  if (!listed || listed.includes(name)) return undefined;
  const instead =
    listed.length > 0 ? `Use one of these, or do the work yourself: ${listed.join(', ')}.` : 'Do the work yourself.';
  return `The ${kind} "${name}" is not allowed in this stage. ${instead}`;
}

function firstOf<T>(items: T[], reasonFor: (item: T) => string | undefined): string | undefined {
  for (const item of items) {
    const reason = reasonFor(item);
    if (reason) return reason;
  }
  return undefined;
}
