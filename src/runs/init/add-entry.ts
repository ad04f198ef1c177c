import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, parseDocument, stringify, type Pair, type YAMLMap } from 'yaml';
import { GatewalkError } from '../../program/errors.ts';
import { isRecord } from '../../program/own.ts';

type Format = 'yaml' | 'json';

// A lone CR ends a line too, which the parser does not know. This keeps every offset.
const read = (text: string) => parseDocument(text.replace(/\r(?!\n)/g, '\n'), { merge: true, logLevel: 'silent' });

export const valueOf = (text: string): unknown => read(text).toJS();

/**
 * Adds a key to YAML or JSON by inserting text, so that every comment, space and line end stays as it is. Printing the parsed
 * document again would not do that. The key must be absent.
 */
export function addEntry(text: string, path: string[], value: unknown, format: Format): string {
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const [start, end, inserted] = insertion(text, read(text).contents, path, value, format);
  const result = text.slice(0, start) + inserted.replaceAll('\n', eol) + text.slice(end);
  const after = read(result);
  if (after.errors.length > 0 || !isDeepStrictEqual(after.toJS(), withEntry(valueOf(text), path, value)))
    throw new GatewalkError(`is laid out in a way that ${path.join('.')} cannot safely be added to`);
  return result;
}

function withEntry(old: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const record = isRecord(old) ? old : {};
  return { ...record, [key]: withEntry(record[key], rest, value) };
}

type Insertion = [start: number, end: number, text: string];

const rangeOf = (node: unknown) => (isNode(node) && node.range) || [0, 0, 0];
const lineStart = (text: string, at: number) =>
  Math.max(...['\n', '\r'].map((end) => text.slice(0, at).lastIndexOf(end))) + 1;
const indentAt = (text: string, at: number) => /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? '';
const indented = (lines: string, indent: string) => lines.replace(/^(?=.)/gm, indent);
const toYaml = (value: unknown) => stringify(value, { lineWidth: 0, singleQuote: true });

function insertion(
  text: string,
  node: unknown,
  path: string[],
  value: unknown,
  format: Format,
  parent?: Pair,
): Insertion {
  const entry = withEntry(undefined, path, value);
  if (!isMap(node)) {
    if (!parent) return inBlock(text, text.length, '', entry);
    // The key is there, with nothing under it.
    const [start, end] = rangeOf(node);
    if (end > start) return [start, end, JSON.stringify(entry)];
    return inBlock(text, start, `${indentAt(text, rangeOf(parent.key)[0])}  `, entry);
  }
  const pair = node.items.find(({ key }) => isScalar(key) && key.value === path[0]);
  if (pair) return insertion(text, pair.value, path.slice(1), value, format, pair);
  if (node.flow) return inFlow(text, node, entry, format);
  return inBlock(text, rangeOf(node)[1], indentAt(text, rangeOf(node.items[0]?.key)[0]), entry);
}

/** On lines of its own, after the line that `after` is in. */
function inBlock(text: string, after: number, indent: string, entry: unknown): Insertion {
  const rest = lineStart(text, after) === after ? '' : (/^[^\r\n]*(?:\r\n?|\n)?/.exec(text.slice(after))?.[0] ?? '');
  const at = after + rest.length;
  return [at, at, (lineStart(text, at) === at ? '' : '\n') + indented(toYaml(entry), indent)];
}

function inFlow(text: string, map: YAMLMap, entry: unknown, format: Format): Insertion {
  const [open, close] = rangeOf(map);
  const step = /^[ \t]+(?=\S)/m.exec(text)?.[0];
  const last = map.items.at(-1);
  if (!last) {
    const whole = JSON.stringify(entry, undefined, format === 'json' ? (step ?? 2) : 0);
    return [open, close, indented(whole, indentAt(text, open)).trimStart()];
  }
  const [at, keyAt] = [rangeOf(last.value ?? last.key)[1], rangeOf(last.key)[0]];
  if (lineStart(text, keyAt) <= open)
    return [at, at, `, ${JSON.stringify(entry, undefined, 1).slice(1, -1).trim().replace(/\n */g, ' ')}`];
  const lines = JSON.stringify(entry, undefined, step ?? 2)
    .split('\n')
    .slice(1, -1);
  const own = lines.map((line) => line.slice(step?.length ?? 2)).join('\n');
  return [at, at, `,\n${indented(own, indentAt(text, keyAt))}`];
}
