import type { Part, Template } from '../program/specs.ts';

/** A name in a template, as it was written. */
export interface Mention {
  name: string;
  /** The whole placeholder. */
  source: string;
  /** `{name}` is common in prose and code; `{{name}}` is meant as a reference. */
  doubled: boolean;
  /** Under `#if` or with a default, so it need not have a value. */
  guarded: boolean;
}

export interface Resolver {
  /** What a name stands for. `undefined` leaves the placeholder as text. */
  name(mention: Mention): Template | undefined;
  block(name: string, source: string): Template | undefined;
  problem(message: string, source: string): void;
}

const MAX_NESTING = 32;
const NAME = String.raw`[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]|(?<=\.)\*(?=\.)){0,200}`;
const TOKEN = new RegExp(
  [
    String.raw`\{\{ *(?:"(?<quoted>[^"\n]{0,200})"|#if +(?<test>${NAME})|(?<marker>else|/if)|block:(?<block>${NAME})`,
    String.raw`(?<doubled>${NAME}) *(?:\|(?<fallback>[^}]{0,2000}))?) *\}\}`,
    String.raw`\{(?<single>${NAME})\}`,
  ].join('|'),
  'gu',
);

/** Parses both spellings, `{name}` and `{{name}}`. */
export function parseTemplate(text: string, resolver: Resolver): Template {
  const root: Template = [];
  const open: { source: string; part: Extract<Part, { test: Template }> | undefined; into: Template }[] = [];
  const add = (parts: Template) => {
    const into = open.at(-1)?.into ?? root;
    for (const part of parts) if (part !== '') into.push(part);
  };
  let end = 0;

  for (const { 0: source, index, groups = {} } of text.matchAll(TOKEN)) {
    add([text.slice(end, index)]);
    end = index + source.length;
    const { quoted, test, marker, block, doubled, fallback, single } = groups;
    const current = open.at(-1);
    if (test !== undefined) {
      if (open.length >= MAX_NESTING) {
        resolver.problem(`Conditions nest more than ${MAX_NESTING} deep.`, source);
        return [text];
      }
      const value = resolver.name({ name: test, source, doubled: true, guarded: true });
      const part = value && { test: value, yes: [], no: [] };
      add([part ?? source]);
      open.push({ source, part, into: part?.yes ?? current?.into ?? root });
    } else if (marker !== undefined) {
      if (!current) resolver.problem(`${source} has no {{#if}} before it.`, source);
      if (!current?.part) add([source]);
      if (marker === '/if') open.pop();
      else if (current?.part) current.into = current.part.no;
    } else if (block !== undefined) {
      add(resolver.block(block, source) ?? [source]);
    } else if (quoted !== undefined) {
      add([quoted]);
    } else {
      const guarded = fallback !== undefined || open.some(({ part }) => part);
      const value = resolver.name({ name: doubled ?? single ?? '', source, doubled: doubled !== undefined, guarded });
      add(value && fallback !== undefined ? [{ value, fallback: fallback.trim() }] : (value ?? [source]));
    }
  }
  add([text.slice(end)]);
  for (const { source } of open) resolver.problem(`${source} has no {{/if}}.`, source);
  return root;
}

/** Every path that the templates read. */
export function pathsIn(template: Template): string[][] {
  return template.flatMap((part) => {
    if (typeof part === 'string') return [];
    if ('path' in part) return [part.path];
    return 'value' in part ? pathsIn(part.value) : [part.test, part.yes, part.no].flatMap(pathsIn);
  });
}
