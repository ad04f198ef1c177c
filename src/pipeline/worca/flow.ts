import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findBlock } from '../../agents/agent-file.ts';
import { isRecord, own } from '../../program/own.ts';
import { libraryPath } from '../../store/package.ts';
import { nearest } from '../../templates/suggest.ts';
import type { Dialect } from '../compilation.ts';
import { readFields, wrote } from '../fields.ts';
import type { Place, Sources } from '../sources.ts';
import { redirect, type At } from '../yaml-file.ts';
import { APPROVAL_STAGE, builtInStages, COMMIT_STAGE } from './built-in-stage.ts';
import { BUILT_IN_LOOPS, BUILT_INS } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';
import { customStage } from './custom-stage.ts';
import { toolsOf, warnIfLockedDown } from './dispatch.ts';
import { readEntries } from './entries.ts';
import { readLibraryFlow } from './library-flow.ts';
import { placeholders } from './placeholders.ts';
import { readSettingsFiles, type FlowLaunch } from './settings-files.ts';
import { settingsSchema } from './settings.ts';
import { warnOfUnhonoured } from './unhonoured.ts';

const CORE = '.claude/worca/agents/core';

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
  if (files.settings.value === undefined) {
    at.key.error(
      'There is nothing under "worca" here, so this is no flow. For the default one, use: gatewalk run flow',
    );
    return undefined;
  }
  warnOfUnhonoured(files.settings);

  const tiers = [template?.agents ?? [], settings.agent_overrides_dir, CORE, '.claude/agents'];
  const agentFolders = [...new Set(tiers.flat().map((folder) => resolve(root, folder)))];
  const schemaFolders = [join(root, '.claude/schemas'), join(root, '.claude/worca/schemas')];
  const library = readLibraryFlow(sources);
  const context: FlowContext = {
    settings,
    at,
    root,
    agentFolders,
    schemaFolders,
    sources,
    library,
    hasPlan: 'plan' in launch.variables,
  };
  const entries = readEntries(context);
  warnOfMisspelt(entries, context);
  if (wrote(files.settings.value, 'agent_overrides_dir') && !existsSync(resolve(root, settings.agent_overrides_dir)))
    at.in('agent_overrides_dir').warn('There is no such folder, so no overlay is read from it.');
  const running = entries.filter(({ enabled }) => enabled).map((entry) => toShipping(entry, context));
  if (running.length === 0) return undefined;
  for (const entry of running) if (!own(BUILT_INS, entry.name)) warnIfLockedDown(entry, context);
  const stages = running.flatMap((entry) => {
    const builtIn = own(BUILT_INS, entry.name);
    return builtIn ? builtInStages(entry, builtIn, running, context) : customStage(entry, context);
  });
  const has = (name: string) => running.some((entry) => entry.name === name);

  const value = {
    name: template?.id ?? 'worca',
    budget_usd: settings.budget.max_cost_usd,
    workspace: has('pr') ? 'worktree' : 'in_place',
    variables: {
      ...(running.some(({ name }) => own(BUILT_INS, name)) && libraryVariables(has, context)),
      // Declared, so that `--var` knows them. Their values are already in the config.
      ...Object.fromEntries((template?.params ?? []).map((name) => [name, ''])),
    },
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
    rebase: (name, kind, found) => rebase(name, kind, found, running, root),
    toolsOf: (agent, listed) => toolsOf(agent, listed, context),
  };
  return { value, at: redirect(at.in('flow'), places), dialect };
}

/** A jump to `pr` is one to the first of the stages that it stands for. */
function toShipping(entry: Entry, { settings }: FlowContext): Entry {
  const first = settings.milestones.pr_approval ? APPROVAL_STAGE : COMMIT_STAGE;
  const on = Object.entries(entry.on).map(([trigger, route]) => [
    trigger,
    route.goto === 'pr' ? { ...route, goto: first } : route,
  ]);
  return { ...entry, on: Object.fromEntries(on) };
}

/** With no planner, whatever builds needs a plan that is already written. */
function libraryVariables(has: (name: string) => boolean, { library }: FlowContext) {
  const { task: _task, plan_review: _review, learn: _learn, ...variables } = library.variables;
  if (has('plan')) return variables;
  return { ...variables, plan_file: '{plan}', plan: ['plan_review', 'coordinate', 'implement'].some(has) ? null : '' };
}

/** worca's own prompts call on its task tracker and its hooks. For a built-in stage, the library's take their place. */
function rebase(name: string, kind: 'agent' | 'block', found: string[], running: Entry[], root: string) {
  const builtIns = running.flatMap((entry) => own(BUILT_INS, entry.name) ?? []);
  const file =
    kind === 'agent'
      ? builtIns.find(({ agent }) => agent?.[0] === name)?.agent?.[1]
      : builtIns.some(({ block }) => block === name) && `${name}.block`;
  if (file) return [...found.filter((each) => !each.startsWith(join(root, CORE))), libraryPath('agents', `${file}.md`)];
  // The library's prompts may include any of its blocks.
  return kind === 'block' ? [...found, ...findBlock(name, [libraryPath('agents')])] : found;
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
function loopsOf(entries: Entry[], { settings, library }: FlowContext) {
  const spentBy = (enabled: boolean) =>
    entries
      .filter((entry) => entry.enabled === enabled)
      .flatMap(({ name, on }) => (name === 'pr' ? 'recommit' : Object.values(on).map(({ loop }) => loop)));
  const [spent, idle] = [
    spentBy(true).filter((name) => name !== 'bead_iteration'),
    [...spentBy(false), ...BUILT_IN_LOOPS],
  ];
  const shipped = Object.entries(library.loops).filter(([name]) => spent.includes(name));
  const given = Object.entries(settings.loops)
    .filter(([name]) => spent.includes(name) || !idle.includes(name))
    .map(([name, max]) => {
      const loop = own(library.loops, name);
      return [name, isRecord(loop) ? { ...loop, max } : max];
    });
  return Object.fromEntries([...shipped, ...given]);
}
