import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { own } from '../../program/own.ts';
import { nearest } from '../../templates/suggest.ts';
import type { Dialect } from '../compilation.ts';
import { readFields, wrote } from '../fields.ts';
import type { Place, Sources } from '../sources.ts';
import { redirect, type At } from '../yaml-file.ts';
import { BUILT_IN_LOOPS, BUILT_INS, ONLY_CUSTOM } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';
import { customStage } from './custom-stage.ts';
import { toolsOf, warnIfLockedDown } from './dispatch.ts';
import { readEntries } from './entries.ts';
import { placeholders } from './placeholders.ts';
import { readSettingsFiles, type FlowLaunch } from './settings-files.ts';
import { settingsSchema } from './settings.ts';
import { warnOfUnhonoured } from './unhonoured.ts';

/** Translates a worca flow into a pipeline's keys, each of which points at what the user wrote for it. */
export function readFlow(
  launch: FlowLaunch,
  sources: Sources,
  namedAt?: Place,
): { value: unknown; at: At; dialect: Dialect } | undefined {
  const files = readSettingsFiles(launch, sources, namedAt);
  const settings = files && readFields(settingsSchema, files.settings.value ?? {}, files.settings.at);
  if (!files || !settings) return undefined;
  const { root, template } = files;
  const { at } = files.settings;
  if (settings.flow === undefined) {
    (template?.at.in('config') ?? at).key.error(
      `There is no "${template ? 'config' : 'worca'}.flow", so this asks for worca's built-in stages. ${ONLY_CUSTOM}: list yours in a flow.`,
    );
    return undefined;
  }
  warnOfUnhonoured(files.settings);

  const tiers = [template?.agents ?? [], settings.agent_overrides_dir, '.claude/worca/agents/core', '.claude/agents'];
  const agentFolders = [...new Set(tiers.flat().map((folder) => resolve(root, folder)))];
  const schemaFolders = [join(root, '.claude/schemas'), join(root, '.claude/worca/schemas')];
  const context: FlowContext = { settings, at, root, agentFolders, schemaFolders, sources };
  const entries = readEntries(context);
  warnOfMisspelt(entries, context);
  if (wrote(files.settings.value, 'agent_overrides_dir') && !existsSync(resolve(root, settings.agent_overrides_dir)))
    at.in('agent_overrides_dir').warn('There is no such folder, so no overlay is read from it.');
  const running = entries.filter(({ runs }) => runs);
  if (running.length === 0) return undefined;
  for (const entry of running) if (!own(BUILT_INS, entry.name)) warnIfLockedDown(entry, context);
  const stages = running.map((entry) => (own(BUILT_INS, entry.name)?.translate ?? customStage)(entry, context));

  const value = {
    name: template?.id ?? 'worca',
    budget_usd: settings.budget.max_cost_usd,
    // Declared, so that `--var` knows them. Their values are already in the config.
    variables: Object.fromEntries((template?.params ?? []).map((name) => [name, ''])),
    loops: loopsOf(entries, context),
    stages: stages.map((stage) => stage.value),
  };
  const places = {
    budget_usd: at.in('budget', 'max_cost_usd'),
    loops: at.in('loops'),
    stages: redirect(
      at.in('flow', 'stages'),
      stages.map((stage) => stage.at),
    ),
    ...(template && { name: template.at.in('id'), variables: template.at.in('params') }),
  };
  const dialect: Dialect = {
    agentFolders,
    schemaFolders,
    ...placeholders(entries),
    toolsOf: (agent, listed) => toolsOf(agent, listed, context),
  };
  return { value, at: redirect(at.in('flow'), places), dialect };
}

/** Settings hold names that only other flows use, so a name is doubted only if it resembles one of this flow's. */
function warnOfMisspelt(entries: Entry[], { settings, at }: FlowContext) {
  const known = { stages: entries.map(({ name }) => name), agents: entries.map(({ agent }) => agent) };
  for (const key of ['stages', 'agents'] as const) {
    for (const name of Object.keys(settings[key])) {
      const meant = !known[key].includes(name) && !own(BUILT_INS, name) && nearest(name, known[key]);
      if (meant) at.in(key, name).key.warn(`The flow has no "${name}", so this does nothing. Did you mean "${meant}"?`);
    }
  }
}

/** It is no mistake to set a limit for a stage that does not run. Any other limit that nothing spends is reported. */
function loopsOf(entries: Entry[], { settings }: FlowContext) {
  const spentBy = (runs: boolean) =>
    entries.filter((entry) => entry.runs === runs).flatMap(({ on }) => Object.values(on).map(({ loop }) => loop));
  const [spent, idle] = [spentBy(true), [...spentBy(false), ...BUILT_IN_LOOPS]];
  return Object.fromEntries(
    Object.entries(settings.loops).filter(([name]) => spent.includes(name) || !idle.includes(name)),
  );
}
