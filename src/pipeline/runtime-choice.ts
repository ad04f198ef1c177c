import { CLI_NAMES, cliNamed, DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import type { Feature } from '../agents/runtimes/runtime.ts';
import { toolName } from '../agents/tools.ts';
import { own } from '../program/own.ts';
import type { AgentSpec, Persona, RuntimeName } from '../program/specs.ts';
import type { Agent } from './agent-files.ts';
import type { Compilation } from './compilation.ts';
import type { At } from './yaml-file.ts';

interface Chooser {
  runtime?: RuntimeName;
  model?: string;
}

/** The runtime of a stage's agent, and the first model named for it. With none, the runtime uses its own default. */
export function runtimeOf(stage: Chooser, file: Agent | undefined, { defaults, config }: Compilation) {
  const runtime = stage.runtime ?? file?.runtime ?? defaults.runtime;
  const cli = cliNamed(runtime);

  function resolve(name: string | undefined, writtenFor: RuntimeName): string | undefined {
    const alias = name === undefined ? undefined : own(config.models, name);
    if (typeof alias === 'object') return own(alias, runtime);
    const model = alias ?? name;
    return model && cli.takesModel(model, (alias ? DEFAULT_RUNTIME : writtenFor) === runtime) ? model : undefined;
  }
  const model =
    resolve(stage.model, runtime) ??
    resolve(defaults.model, defaults.modelFor) ??
    resolve(file?.model, file?.runtime ?? DEFAULT_RUNTIME);
  return { runtime, model };
}

/** Something that a stage asks for, the key that may have asked, and how not to. */
interface Demand {
  feature: Feature;
  key: string;
  what: string;
  fix: string;
}

function demandsOf({ tools }: Persona, { maxTurns, mcpServers = {} }: AgentSpec, { config }: Compilation) {
  const demands = tools.map((rule): Demand | undefined => {
    const [key, without] = ['allowed_tools', 'List its tools without that'];
    const server = /^mcp__(.+?)(?:__|$)/.exec(rule)?.[1];
    if (rule === 'Skill')
      return { feature: 'skills', key: 'skills', what: 'be granted skills', fix: 'Write "skills: []"' };
    if (rule === 'Agent')
      return { feature: 'subagents', key: 'subagents', what: 'be granted subagents', fix: 'Write "subagents: []"' };
    if (server && !own(mcpServers, server))
      return { feature: 'user_mcp', key, what: `be granted ${rule}`, fix: 'Put that server in its "mcp_profile"' };
    if (rule !== toolName(rule))
      return { feature: 'tool_rules', key, what: `be held to ${rule}`, fix: 'Grant the whole tool or none of it' };
    return rule === 'WebFetch' && config.guards.deny_domains.length > 0
      ? { feature: 'fetch_guard', key, what: 'hold WebFetch to "deny_domains"', fix: without }
      : undefined;
  });
  if (maxTurns !== undefined)
    demands.push({ feature: 'max_turns', key: 'max_turns', what: 'be held to "max_turns"', fix: 'Use "timeout"' });
  return demands.filter((demand) => demand !== undefined);
}

const orRunOn = (feature: Feature) =>
  `or use ${CLI_NAMES.filter((name) => cliNamed(name).enforces.includes(feature)).join(' or ')}`;

/** Reports all that a stage asks of its agents' runtimes, and that they cannot enforce. */
export function checkRuntimes(spec: AgentSpec, at: At, wrote: (key: string) => boolean, compilation: Compilation) {
  for (const persona of [spec, ...Object.values(spec.choice?.cases ?? {})]) {
    const { agent, runtime } = persona;
    if (!compilation.found.runtimes.has(runtime)) compilation.found.runtimes.set(runtime, agent);
    for (const { feature, key, what, fix } of demandsOf(persona, spec, compilation)) {
      if (cliNamed(runtime).enforces.includes(feature)) continue;
      at.in(wrote(key) ? key : 'agent').error(
        `"${agent}" runs on ${runtime}, which cannot ${what}. ${fix}, ${orRunOn(feature)}.`,
      );
    }
  }
}

/** Why a run with these runtimes, each with an agent that uses it, cannot have a budget. */
export function budgetFault(used: Iterable<[RuntimeName, string]>): string | undefined {
  const [runtime, agent] = [...used].find(([name]) => !cliNamed(name).enforces.includes('budget')) ?? [];
  return (
    runtime &&
    `"${agent}" runs on ${runtime}, which reports no cost, so a budget would not hold. Leave the budget out, ${orRunOn('budget')}.`
  );
}
