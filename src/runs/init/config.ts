import { basename } from 'node:path';
import { stringify } from 'yaml';
import { configSchema, readConfig } from '../../pipeline/config.ts';
import type { Detected } from '../../pipeline/detect.ts';
import { createSources } from '../../pipeline/sources.ts';
import { GatewalkError } from '../../program/errors.ts';
import { isRecord } from '../../program/own.ts';
import { addEntry, valueOf } from './add-entry.ts';
import type { Writer } from './changes.ts';
import type { Base } from './repository.ts';

export interface Findings extends Detected {
  base?: Base;
  /** Besides those that a worktree gets by default. */
  copy: string[];
}

const DEFAULTS = configSchema.parse({});

/** The configuration, the file that it is in, and that file's first error. */
export function openConfig(projectDir: string) {
  const sources = createSources();
  const config = readConfig(projectDir, sources);
  const error = sources.problems().find(({ severity }) => severity === 'error');
  return { config, error, file: Object.keys(sources.digests())[0] ?? error?.file };
}

function settingsOf({ checks, base, setup, copy }: Findings) {
  return {
    checks: Object.keys(checks).length > 0 ? checks : undefined,
    base: base?.branch,
    worktree: { setup, copy: copy.length > 0 ? [...DEFAULTS.worktree.copy, ...copy] : undefined },
  };
}

function freshConfig(findings: Findings) {
  const { checks, base, worktree } = settingsOf(findings);
  const section = (comment: string, value: object) =>
    `# ${comment}\n${stringify(value, { lineWidth: 0, singleQuote: true })}`;
  const sections = [
    checks
      ? section('What proves a change sound. Gatewalk runs these itself, in this order.', { checks })
      : '# What proves a change sound. None was found, so name yours, as in:\n# checks:\n#   test: make test\n',
    base && section('The branch that work is compared with, and that pull requests aim at.', { base }),
    (worktree.setup ?? worktree.copy) &&
      section("What a run's own worktree needs before the checks can run in it.", { worktree }),
    section('The shipped agents plan with "strong", and build and check with "fast".', { models: DEFAULTS.models }),
  ];
  return sections.filter(Boolean).join('\n');
}

/** The key as the file spells it, since letter case does not matter. */
const spelt = (record: unknown, key: string) =>
  isRecord(record) ? Object.keys(record).find((each) => each.toLowerCase() === key) : undefined;

/** A key that the file has is the user's decision, whatever it holds. */
function withMissing(text: string, findings: Findings) {
  const { checks, base, worktree } = settingsOf(findings);
  const written = valueOf(text);
  const inWorktree = spelt(written, 'worktree') ?? 'worktree';
  const entries = [
    ...Object.entries({ checks, base }).map(([key, value]) => ({ path: [key], value, has: spelt(written, key) })),
    ...Object.entries(worktree).map(([key, value]) => ({
      path: [inWorktree, key],
      value,
      has: isRecord(written) && spelt(written[inWorktree], key),
    })),
  ].filter(({ value, has }) => value !== undefined && !has);
  if (entries.length === 0) return undefined;
  return {
    text: entries.reduce((sum, { path, value }) => addEntry(sum, path, value, 'yaml'), text),
    note: `Added ${entries.map(({ path }) => path.join('.')).join(', ')}.`,
  };
}

/**
 * Gives whether the project then has checks. A cccp.yaml is added to where it is: a new gatewalk.yaml would be read
 * in its place, and CCCP passes over the keys that it does not know.
 */
export function writeConfig(
  writer: Writer,
  { file, error, config }: ReturnType<typeof openConfig>,
  findings: Findings,
): boolean {
  let { checks } = findings;
  function edit(text: string) {
    if (error) throw new GatewalkError(`has an error on line ${error.line}: ${error.message.replace(/\.$/, '')}`);
    if (spelt(valueOf(text), 'checks')) checks = config.checks;
    return withMissing(text, findings);
  }
  if (file) writer.update(file, edit, `Mend ${basename(file)}, and run this again.`);
  else writer.create('gatewalk.yaml', freshConfig(findings));
  return Object.keys(checks).length > 0;
}
