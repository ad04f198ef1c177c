import type * as z from 'zod';
import type { GuardCheck, Guards } from '../program/guards.ts';
import { orNothing } from '../program/or-nothing.ts';
import { count, fields, filled, list, shortFor } from './fields.ts';
import { checkScript } from './script.ts';
import type { At } from './yaml-file.ts';

const words = (text: string) => text.trim().split(/\s+/);

const isRegExp = (source: string) => orNothing(() => new RegExp(source)) !== undefined;

const oneOfKeys = (a: string, b: string) =>
  [
    (entry: Record<string, unknown>) => (entry[a] === undefined) !== (entry[b] === undefined),
    `Give either "${a}" or "${b}".`,
  ] as const;

const commandRule = fields({
  words: filled.optional(),
  pattern: filled.refine(isRegExp, 'This is not a regular expression.').optional(),
  reason: filled.optional(),
}).refine(...oneOfKeys('words', 'pattern'));

const scriptShape = { check: filled.optional(), run: filled.optional() };

export const guardsSchema = fields({
  deny_commands: list(shortFor('words', commandRule)).default([]),
  allow_commands: list(filled).default([]),
  deny_remotes: list(filled).default([]),
  deny_paths: list(filled).default([]),
  allow_paths: list(filled).default([]),
  deny_domains: list(filled).default([]),
  after_edit: list(fields({ files: list(filled), ...scriptShape }).refine(...oneOfKeys('check', 'run'))).default([]),
  before_finish: list(shortFor('check', fields(scriptShape).refine(...oneOfKeys('check', 'run')))).default([]),
  // `claude` overrides the ninth refusal in a row.
  max_blocks: count(0, 8).default(3),
});

export function compileGuards(
  written: z.output<typeof guardsSchema>,
  at: At | undefined,
  { commitBoundary, named }: { commitBoundary: boolean; named(name: string, at: At): string | undefined },
): Guards {
  function checkOf({ check, run = '' }: { check?: string; run?: string }, where: At | undefined): GuardCheck {
    if (where && check === undefined) checkScript(run, where.in('run'));
    if (where && check !== undefined) return { name: check, script: named(check, where.in('check')) ?? '' };
    return { name: run.trim().split('\n')[0] ?? '', script: run };
  }
  return {
    denyCommands: written.deny_commands.map((rule) =>
      rule.pattern === undefined
        ? { words: words(rule.words ?? ''), reason: rule.reason }
        : { pattern: rule.pattern, reason: rule.reason },
    ),
    allowCommands: written.allow_commands.map(words),
    denyRemotes: written.deny_remotes,
    denyPaths: written.deny_paths,
    allowPaths: written.allow_paths,
    denyDomains: written.deny_domains,
    commitBoundary,
    afterEdit: written.after_edit.map((entry, index) => ({
      files: entry.files,
      ...checkOf(entry, at?.in('after_edit', index)),
    })),
    beforeFinish: written.before_finish.map((entry, index) => checkOf(entry, at?.in('before_finish', index))),
    maxBlocks: written.max_blocks,
  };
}
