import { join } from 'node:path';
import * as z from 'zod';
import { CLI_NAMES, cliNamed, DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import { own } from '../program/own.ts';
import type { RunContext } from '../program/specs.ts';
import { isFile } from '../store/read-text.ts';
import { suggest } from '../templates/suggest.ts';
import { detectProject } from './detect.ts';
import { fields, filled, flag, list, map, NAME, oneOf, readFields, shortFor } from './fields.ts';
import { guardsSchema } from './guards-config.ts';
import { mcpProfilesSchema } from './mcp-profiles.ts';
import { checkScript } from './script.ts';
import type { Place, Sources } from './sources.ts';
import { readYaml, type At } from './yaml-file.ts';

/** The project's own instructions to its agents must hold in a worktree, committed or not. */
const ALWAYS_COPIED = CLI_NAMES.flatMap((name) => cliNamed(name).projectFiles);

/** The library's agents ask for these: one for planning and its review, and one for building and checking. */
const MODELS = { strong: 'opus', fast: 'sonnet' };

/** An alias has one model, or one for each runtime. */
const modelsSchema = map(
  z.union([filled, fields(Object.fromEntries(CLI_NAMES.map((name) => [name, filled.optional()])))], {
    error: `Write a model, or a map with one for any of: ${CLI_NAMES.join(', ')}.`,
  }),
).transform((models): Record<string, string | Record<string, string | undefined>> => {
  const filledIn = Object.entries(models).map(([alias, each]) => [
    alias,
    typeof each === 'string' ? each : { [DEFAULT_RUNTIME]: own(MODELS, alias), ...each },
  ]);
  return { ...MODELS, ...Object.fromEntries(filledIn) };
});

const pattern = (...names: string[]) =>
  filled.refine(
    (text) => [...text.matchAll(/\{(\w*)\}/g)].every(([, name = '']) => names.includes(name)),
    `Only ${names.map((name) => `{${name}}`).join(', ')} can be used here.`,
  );

const commitSchema = fields({
  branch: pattern('id', 'pipeline_name', 'slug').default('gatewalk/{slug}-{id}'),
  style: pattern('subject')
    .refine(
      (style) => /^(?:plain|conventional)$|\{subject\}/.test(style),
      'Write plain, conventional, or a pattern with {subject}.',
    )
    .default('plain'),
  trailers: z
    .preprocess(
      (value) =>
        [value]
          .flat()
          .flatMap((each) =>
            typeof each === 'object' && each ? Object.entries(each).map((pair) => pair.join(': ')) : each,
          ),
      z.array(filled.regex(/^[\w-]+: .+$/, 'A trailer is one line, as in "Refs: PROJ-1".')),
    )
    .default([]),
});

const notificationsSchema = fields({
  desktop: flag.default(true),
  cmux: flag.default(true),
  webhook: shortFor(
    'url',
    fields({
      url: filled.regex(
        /^https?:\/\/\S+$|^\$\{?\w+\}?$/,
        'Write an http or https URL, or $NAME for a variable that holds one.',
      ),
      secret: filled.optional(),
    }),
  ).optional(),
  command: filled.optional(),
});

export const configSchema = fields({
  checks: map(filled, NAME).optional(),
  base: filled.regex(/^[^-\s]\S*$/, "Write a branch's name.").optional(),
  remote: filled.regex(/^[^-\s]\S*$/, "Write a remote's name.").default('origin'),
  protect: list(filled).default([]),
  worktree: fields({ copy: list(filled).default(['.env', '.env.*']), setup: filled.optional() }).prefault({}),
  commit: commitSchema.prefault({}),
  guards: guardsSchema.prefault({}),
  notifications: notificationsSchema.prefault({}),
  mcp_profiles: mcpProfilesSchema.default({}),
  default_mcp_profile: filled.optional(),
  runtime: oneOf(CLI_NAMES).optional(),
  models: modelsSchema.prefault({}),
  agent_paths: list(filled).default([]),
  artifact_dir: pattern('project', 'pipeline_name').optional(),
  permission_mode: oneOf(['dontAsk', 'default', 'acceptEdits', 'bypassPermissions', 'auto']).optional(),
  claude_config_dir: filled.optional(),
});

export type Config = z.output<typeof configSchema> & { at?: At; checks: Record<string, string>; isDetected?: boolean };

export const configFileIn = (dir: string) =>
  ['gatewalk.yaml', 'gatewalk.yml', 'cccp.yaml'].map((name) => join(dir, name)).find(isFile);

/** A project that names no checks gets those that its files suggest, and the set-up that they need. */
export function readConfig(projectDir: string, sources: Sources): Config {
  const config = readWritten(projectDir, sources);
  if (config.checks) return { ...config, checks: config.checks };
  const { checks, setup } = detectProject(projectDir);
  return {
    ...config,
    checks,
    isDetected: true,
    worktree: { ...config.worktree, setup: config.worktree.setup ?? setup },
  };
}

function readWritten(projectDir: string, sources: Sources): z.output<typeof configSchema> & { at?: At } {
  const file = configFileIn(projectDir);
  const yaml = file ? readYaml(file, sources) : undefined;
  const config = yaml && readFields(configSchema, yaml.value ?? {}, yaml.at);
  if (!yaml || !config) return configSchema.parse({});
  for (const [name, script] of Object.entries(config.checks ?? {})) checkScript(script, yaml.at.in('checks', name));
  if (config.notifications.command) checkScript(config.notifications.command, yaml.at.in('notifications', 'command'));
  if (config.worktree.setup) checkScript(config.worktree.setup, yaml.at.in('worktree', 'setup'));
  return { ...config, at: yaml.at };
}

export function namedCheck({ checks }: Config, name: string, at: Place): string | undefined {
  const fix = `Add it to gatewalk.yaml, as in: checks: { ${name}: npm test }`;
  if (own(checks, name) === undefined)
    at.error(`The project has no check "${name}".${suggest(name, Object.keys(checks))} ${fix}`);
  return own(checks, name);
}

export function projectOf({ checks, worktree, base, remote, commit }: Config): RunContext['project'] {
  return { checks, copy: [...ALWAYS_COPIED, ...worktree.copy], setup: worktree.setup, base, remote, commit };
}
