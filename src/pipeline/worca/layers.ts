import { isRecord, own } from '../../program/own.ts';
import { redirect, type At } from '../yaml-file.ts';

/** A part of the settings, which can point at the file and line that each of its values came from. */
export interface Layer {
  value: unknown;
  at: At;
}

export const partOf = ({ value, at }: Layer, key: string): Layer => ({
  value: isRecord(value) ? own(value, key) : undefined,
  at: at.in(key),
});

/** Maps are merged at every depth. Any other value of `top` wins whole. */
export function merge(base: Layer, top: Layer): Layer {
  if (top.value === undefined) return base;
  if (!isRecord(base.value) || !isRecord(top.value)) return top;
  const parts = Object.keys({ ...base.value, ...top.value }).map(
    (key) => [key, merge(partOf(base, key), partOf(top, key))] as const,
  );
  return {
    value: Object.fromEntries(parts.map(([key, { value }]) => [key, value])),
    at: redirect(base.at, Object.fromEntries(parts.map(([key, { at }]) => [key, at]))),
  };
}

/** The value less what the paths lead to. */
export function without(value: unknown, paths: string[][]): unknown {
  if (!isRecord(value) || paths.length === 0) return value;
  const kept = Object.entries(value).flatMap(([key, each]) => {
    const inner = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    return inner.some((path) => path.length === 0) ? [] : [[key, without(each, inner)]];
  });
  return Object.fromEntries(kept);
}
