import { GatewalkError } from '../program/errors.ts';
import { isRecord, own } from '../program/own.ts';
import type { Condition, Part, Template, TreeRules } from '../program/specs.ts';

/** Everything that a template can read, by path. */
export type Values = Record<string, unknown>;

/** `*` goes into every entry of a list, and gathers in one list what they have. */
export function valueAt(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return value;
  if (!Array.isArray(value)) return isRecord(value) ? valueAt(own(value, key), rest) : undefined;
  if (key !== '*') return valueAt(value[Number(key)], rest);
  return value.flatMap((entry) => valueAt(entry, rest) ?? []).filter((entry) => entry !== '');
}

function evaluatePart(part: Part, values: Values): unknown {
  if (typeof part === 'string') return part;
  if ('path' in part) return valueAt(values, part.path);
  if ('test' in part) return render(isTrue(renderValue(part.test, values)) ? part.yes : part.no, values);
  const value = renderValue(part.value, values);
  return toText(value) === '' ? part.fallback : value;
}

/** A template that is a single reference keeps that value's type. */
export function renderValue(template: Template, values: Values): unknown {
  const [only] = template;
  return only !== undefined && template.length === 1 ? evaluatePart(only, values) : render(template, values);
}

export const render = (template: Template, values: Values): string =>
  template.map((part) => toText(evaluatePart(part, values))).join('');

/** A list's entries, or the lines of a text. */
export function renderList(template: Template, values: Values): string[] {
  const value = renderValue(template, values);
  const entries = Array.isArray(value) ? value.map(toText) : toText(value).split('\n');
  return entries.map((entry) => entry.trim()).filter(Boolean);
}

export const globsOfRules = ({ scope, protect }: TreeRules, values: Values) => ({
  scope: scope?.flatMap((each) => renderList(each, values)),
  protect: protect.flatMap((each) => renderList(each, values)),
});

/** An absent value would silently point the path somewhere else. */
export function renderPath(template: Template, values: Values): string {
  for (const part of template) {
    if (typeof part !== 'string' && 'path' in part && toText(valueAt(values, part.path)) === '') {
      throw new GatewalkError(`A path needs {${part.path.slice(1).join('.')}}, which has no value.`);
    }
  }
  return render(template, values);
}

export function holds({ value, negated, equals }: Condition, values: Values) {
  const fold = (text: string) => text.replace(/^(?:true|false)$/i, (word) => word.toLowerCase());
  const found = renderValue(value, values);
  const spellings = found === null ? ['', 'null'] : [fold(toText(found))];
  return equals.some((each) => spellings.includes(fold(each))) !== negated;
}

function isTrue(value: unknown) {
  if (typeof value === 'object' && value !== null) return Object.keys(value).length > 0;
  return Boolean(value) && !(typeof value === 'string' && /^false$/i.test(value));
}

/** Lists and objects become Markdown lists. */
export function toText(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value))
    return value.map((item) => `- ${indent(toText(item).replace(isRecord(item) ? /^- / : /^$/, ''))}`).join('\n');
  if (!isRecord(value)) return typeof value === 'string' ? value : JSON.stringify(value);
  const entry = ([key, item]: [string, unknown]) =>
    `- ${key}:${typeof item === 'object' && item !== null ? '\n  ' : ' '}${indent(toText(item))}`.trimEnd();
  return Object.entries(value).map(entry).join('\n');
}

const indent = (text: string) => text.replaceAll('\n', '\n  ');

/** The built-in variables, which say where a run is. */
export function placeValues(place: { project: string; projectDir: string; artifactDir: string; pipeline: string }) {
  const { project, projectDir, artifactDir, pipeline } = place;
  return { project, project_dir: projectDir, artifact_dir: artifactDir, pipeline_name: pipeline };
}
