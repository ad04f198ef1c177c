import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit, type Document, type YAMLError } from 'yaml';
import { messageOf } from '../program/errors.ts';
import type { Place, Sources } from './sources.ts';

const MAX_ALIAS_USES = 10_000;

type Path = PropertyKey[];

/** A value in a YAML file, which can point at itself and at its parts. */
export interface At extends Place {
  in(...path: Path): At;
  /** The key that holds it. */
  key: Place;
  /** The value with YAML's own types. */
  typed(): unknown;
}

/**
 * In `value`, numbers and booleans are the text that was written, so `1.10` and `007` stay as they are.
 * The schemas turn them back where they want one.
 */
export function readYaml(file: string, sources: Sources, namedAt?: Place): { value: unknown; at: At } | undefined {
  const text = sources.read(file, namedAt);
  if (text === undefined) return undefined;
  try {
    const document = parseDocument(text, { merge: true, prettyErrors: false, logLevel: 'error' });
    for (const error of document.errors) sources.place(file, () => error.pos).error(explain(error, text));
    // What follows a repeated key is still sound, and is checked too.
    if (document.errors.some(({ code }) => code !== 'DUPLICATE_KEY')) return undefined;
    const asText = document.clone();
    visit(asText, {
      Scalar(_, node) {
        if (['number', 'boolean'].includes(typeof node.value)) node.value = node.source;
      },
      Alias(_, node, ancestors) {
        if (ancestors.some((each) => isNode(each) && 'anchor' in each && each.anchor === node.source)) {
          throw new Error(`*${node.source} is used inside itself`);
        }
      },
    });
    return { value: asText.toJS({ maxAliasCount: MAX_ALIAS_USES }), at: pointer(file, sources, document, []) };
  } catch (error) {
    const why = error instanceof RangeError ? 'it nests too deeply' : messageOf(error);
    sources.wholeFile(file).error(`The file cannot be read as YAML: ${why}.`);
    return undefined;
  }
}

const HINTS: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'If the value holds ": ", put it in quotes.',
  UNEXPECTED_TOKEN: 'If the value starts with "{" or "[", put it in quotes.',
  MULTILINE_IMPLICIT_KEY: 'If this line is a title or a note, start it with "#".',
};

function explain({ code, message, pos }: YAMLError, text: string) {
  if (text.slice(...pos).includes('\u00A0'))
    return 'Invalid YAML: there is a no-break space here. Make it a plain one.';
  if (code === 'MULTIPLE_DOCS') return 'The file holds more than one YAML document. Remove this "---".';
  if (code === 'RESOURCE_EXHAUSTION') return 'The file nests too deeply.';
  return `Invalid YAML: ${message.replace(/\.$/, '')}. ${HINTS[code] ?? ''}`.trim();
}

function pointer(file: string, sources: Sources, document: Document, path: Path): At {
  const rangeOf = (node: unknown): [number, number] | undefined =>
    isNode(node) && node.range && node.range[1] > node.range[0] ? [node.range[0], node.range[1]] : undefined;
  const range = (part: 'key' | 'value') => (): [number, number] => {
    const found = descend(document, path);
    return rangeOf(found[part]) ?? rangeOf(found.key) ?? rangeOf(found.value) ?? [0, 0];
  };
  return {
    ...sources.place(file, range('value')),
    key: sources.place(file, range('key')),
    in: (...more) => pointer(file, sources, document, [...path, ...more]),
    typed() {
      const { value } = descend(document, path);
      return isNode(value) ? value.toJS(document, { maxAliasCount: MAX_ALIAS_USES }) : undefined;
    },
  };
}

/** The deepest node along the path. */
function descend(document: Document, path: Path): { key?: unknown; value: unknown } {
  let found: { key?: unknown; value: unknown } = { value: document.contents };
  for (const step of path) {
    const next = childOf(document, found.value, step);
    if (!next) break;
    found = next;
  }
  return found;
}

function childOf(
  document: Document,
  parent: unknown,
  step: PropertyKey,
): { key?: unknown; value: unknown } | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) return typeof step === 'number' ? { value: node.items[step] } : undefined;
  if (!isMap(node)) return undefined;
  const find = (matches: (key: string) => boolean) =>
    node.items.find(({ key }) => isScalar(key) && matches(key.source ?? ''));
  const own = find((key) => key === step) ?? find((key) => key.toLowerCase() === step);
  const merged = find((key) => key === '<<')?.value;
  const bases = isSeq(merged) ? merged.items : [merged];
  return own ?? (merged ? bases.map((base) => childOf(document, base, step)).find(Boolean) : undefined);
}

/** For a value that the compiler made: its keys point at what the user wrote for them, and all else into `base`. */
export function redirect(base: At, places: Record<string, At> | At[]): At {
  const placeOf = (step: PropertyKey | undefined) =>
    step !== undefined && Object.hasOwn(places, step) ? (places as Record<PropertyKey, At>)[step] : undefined;
  const self: At = {
    ...base,
    in: (...path) => (path.length === 0 ? self : (placeOf(path[0])?.in(...path.slice(1)) ?? base.in(...path))),
  };
  return self;
}
