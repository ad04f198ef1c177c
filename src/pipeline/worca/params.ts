import { isRecord, own } from '../../program/own.ts';
import { suggest } from '../../templates/suggest.ts';
import type { At } from '../yaml-file.ts';
import type { Layer } from './layers.ts';

/** Fills each `{{K}}` of a template's config, once, from `--var` or the parameter's default. Every one needs a value. */
export function fillParams(config: Layer, declared: Layer, given: Record<string, string>) {
  const definitions = isRecord(declared.value) ? declared.value : {};
  const params = new Set(Object.keys(definitions));
  let isComplete = true;

  function valueOf(name: string, source: string, at: At) {
    params.add(name);
    const written = own(definitions, name);
    const definition = isRecord(written) ? written : { default: written };
    const value = own(given, name) ?? definition.default;
    const allowed = Array.isArray(definition.enum) ? definition.enum.map(String) : undefined;
    if (typeof value !== 'string') at.error(`"${name}" needs a value. Give it with --var ${name}=VALUE`, source);
    else if (allowed && !allowed.includes(value))
      declared.at.in(name, 'enum').error(`"${name}" cannot be "${value}".${suggest(value, allowed)}`);
    else return value;
    isComplete = false;
    return source;
  }

  function fill(value: unknown, at: At): unknown {
    if (typeof value === 'string')
      return value.replace(/\{\{(\w[\w-]*)\}\}/g, (source, name: string) => valueOf(name, source, at));
    if (Array.isArray(value)) return value.map((each, index) => fill(each, at.in(index)));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, fill(each, at.in(key))]));
  }

  const value = fill(config.value, config.at);
  return isComplete ? { value, params: [...params] } : undefined;
}
