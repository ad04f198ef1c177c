import type * as z from 'zod';
import { own } from '../program/own.ts';
import type { McpServers } from '../program/specs.ts';
import { suggest } from '../templates/suggest.ts';
import { fields, filled, list, map, text } from './fields.ts';
import type { Place } from './sources.ts';

const server = fields({ command: filled, args: list(text).optional(), env: map(text).optional() });

export const mcpProfilesSchema = map(fields({ extends: filled.optional(), servers: map(server).default({}) }));

/** A profile's servers. One of its own replaces, whole, the one of that name in the profile that it extends. */
export function serversOf(
  profiles: z.output<typeof mcpProfilesSchema>,
  name: string,
  at: Place,
  seen: string[] = [],
): McpServers {
  const profile = own(profiles, name);
  if (!profile)
    at.error(`There is no MCP profile "${name}" in the configuration.${suggest(name, Object.keys(profiles))}`);
  else if (seen.includes(name)) at.error(`The MCP profile "${name}" extends itself.`);
  else return { ...(profile.extends && serversOf(profiles, profile.extends, at, [...seen, name])), ...profile.servers };
  return {};
}
