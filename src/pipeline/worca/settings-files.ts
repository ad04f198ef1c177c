import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../program/errors.ts';
import { isRecord } from '../../program/own.ts';
import { wrote } from '../fields.ts';
import type { Place, Sources } from '../sources.ts';
import { readYaml, type At } from '../yaml-file.ts';
import { merge, partOf, without, type Layer } from './layers.ts';
import { fillParams } from './params.ts';

/** How far before a mistake the excerpt in a `JSON.parse` error starts. */
const EXCERPT_LEAD = 10;

/** A template's run takes none of these from the project. */
const TEMPLATE_OWNED = [
  ...['flow', 'agents', 'stages', 'loops', 'circuit_breaker', 'effort', 'milestones', 'default_template'].map((key) => [
    key,
  ]),
  ...['dispatch', 'test_gate_strikes', 'plan_review_enforce'].map((key) => ['governance', key]),
];

export interface FlowLaunch {
  file: string;
  projectDir: string;
  variables: Record<string, string>;
}

export interface SettingsFiles {
  /** All that is under `worca`, merged. */
  settings: Layer;
  /** The folder that holds `.claude`. */
  root: string;
  template?: { id: unknown; agents: string; params: string[]; at: At };
}

export const isSettingsName = (file: string) => /^(?:settings(?:\.local)?|template)\.json$/.test(basename(file));

export const holdsFlow = (value: unknown) =>
  !wrote(value, 'stages') && (wrote(value, 'worca') || wrote(value, 'config'));

/** Reads a settings file with its local twin, or a template over the project's settings. */
export function readSettingsFiles(
  { file, projectDir, variables }: FlowLaunch,
  sources: Sources,
  namedAt?: Place,
): SettingsFiles | undefined {
  const named = readJson(file, sources, namedAt);
  if (!named) return undefined;
  const isTemplate = wrote(named.value, 'config') && !wrote(named.value, 'worca');
  const root = basename(dirname(file)) === '.claude' ? dirname(dirname(file)) : projectDir;
  const shared = isTemplate ? join(root, '.claude/settings.json') : file.replace(/\.local\.json$/, '.json');
  const files = [...new Set([shared, shared.replace(/\.json$/, '.local.json')])].filter((each) => existsSync(each));
  const layers = files.flatMap((each) => readJson(each, sources) ?? []).map((layer) => partOf(layer, 'worca'));
  if (layers.length < files.length) return undefined;
  const project = layers.reduce(merge, { value: undefined, at: named.at });
  if (!isTemplate) return { settings: project, root };

  const config = partOf(named, 'config');
  const filled = fillParams(config, partOf(named, 'params'), variables);
  if (!filled) return undefined;
  const { at, value } = merge(
    { ...project, value: without(project.value, TEMPLATE_OWNED) },
    { ...config, value: filled.value },
  );
  const id = partOf(named, 'id').value;
  const template = { id, agents: join(dirname(file), 'agents'), params: filled.params, at: named.at };
  return { settings: { value, at }, root, template };
}

/** The YAML reader gives the lines. Alone, it would take a `//` comment for part of the next key. */
function readJson(file: string, sources: Sources, namedAt?: Place): Layer | undefined {
  const text = sources.read(file, namedAt);
  if (text === undefined) return undefined;
  try {
    if (isRecord(JSON.parse(text))) return readYaml(file, sources, namedAt);
    sources.wholeFile(file).error('The file must hold one JSON object.');
  } catch (error) {
    const { why, offset } = explain(messageOf(error), text);
    sources
      .place(file, () => [offset, offset + 1])
      .error(`Invalid JSON: ${why}. JSON allows no comments, single quotes or trailing commas.`);
  }
  return undefined;
}

/** `JSON.parse` gives either a position, or the text around it. */
function explain(message: string, text: string) {
  const [why = ''] = message.split(/ (?:in JSON )?at position |, (?:\.{3})?"/);
  const position = / at position (\d+)/.exec(message)?.[1];
  const around = /, \.{3}"(.*)"(?:\.{3})? is not valid JSON$/s.exec(message)?.[1];
  return { why, offset: around ? text.indexOf(around) + EXCERPT_LEAD : Number(position ?? 0) };
}
