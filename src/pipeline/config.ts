import { join } from 'node:path';
import type * as z from 'zod';
import { isFile } from '../store/read-text.ts';
import { fields, filled, list, map, NAME, oneOf, readFields } from './fields.ts';
import type { Sources } from './sources.ts';
import { readYaml, type At } from './yaml-file.ts';

const configSchema = fields({
  checks: map(filled, NAME).default({}),
  models: map(filled).default({}),
  agent_paths: list(filled).default([]),
  artifact_dir: filled.optional(),
  permission_mode: oneOf(['dontAsk', 'default', 'acceptEdits', 'bypassPermissions', 'auto']).optional(),
  claude_config_dir: filled.optional(),
});

export type Config = z.output<typeof configSchema> & { at?: At };

export function readConfig(projectDir: string, sources: Sources): Config {
  const file = ['gatewalk.yaml', 'gatewalk.yml', 'cccp.yaml'].map((name) => join(projectDir, name)).find(isFile);
  const yaml = file ? readYaml(file, sources) : undefined;
  return { ...((yaml && readFields(configSchema, yaml.value ?? {}, yaml.at)) ?? configSchema.parse({})), at: yaml?.at };
}
