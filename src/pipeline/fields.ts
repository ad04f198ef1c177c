import ms from 'ms';
import * as z from 'zod';
import { isRecord } from '../program/own.ts';
import type { JsonSchema } from '../program/specs.ts';
import { suggest } from '../templates/suggest.ts';
import type { At } from './yaml-file.ts';

/** A map with fixed keys, in any letter case. Any other key is an error, since a misspelt one could remove a gate. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  return z.preprocess((value, context) => {
    if (!isRecord(value)) return value;
    const kept: Record<string, unknown> = {};
    for (const [given, each] of Object.entries(value)) {
      const key = given.toLowerCase();
      const complain = (message: string) =>
        context.addIssue({ code: 'custom', path: [given], message, params: { onKey: true } });
      if (key === 'description' || key.startsWith('x-')) continue;
      if (!known.includes(key)) complain(`"${given}" is not a key here.${suggest(given, known)}`);
      else if (key in kept) complain(`"${key}" is given twice.`);
      else if (each !== null && each !== undefined) kept[key] = each;
    }
    return kept;
  }, z.object(shape));
}

/** How users write the values whose schemas, which are given only text, do not show it. */
export const writtenAs = z.registry<{ json: JsonSchema }>();

function written<Schema extends z.ZodType>(json: JsonSchema, schema: Schema) {
  writtenAs.add<z.ZodType>(schema, { json });
  return schema;
}

export const text = z.string();
export const filled = text.refine((value) => value.trim() !== '', 'This cannot be empty.');
export const flag = written(
  { enum: [true, false, 'true', 'false', 'yes', 'no', 'on', 'off', 1, 0] },
  z.stringbool({ error: 'Write true or false.' }),
);

export const oneOf = <const Values extends readonly [string, ...string[]]>(values: Values) =>
  written(
    { enum: values },
    text
      .transform((given) => values.find((value) => value.toLowerCase() === given.toLowerCase()) ?? given)
      .pipe(
        z.enum(values, {
          error: ({ input }) => `"${String(input)}" is not allowed here.${suggest(String(input), values)}`,
        }),
      ),
  );

export const count = (min: number, max: number) =>
  written(
    { type: ['integer', 'string'], minimum: min, maximum: max, pattern: '^\\d+$' },
    text
      .refine(
        (given) => /^\d+$/.test(given) && +given >= min && +given <= max,
        `Write a whole number from ${min} to ${max}.`,
      )
      .transform(Number),
  );

/** Milliseconds. A bare number is seconds. */
export const duration = text
  .transform((given) => (/^[\d.]+$/.test(given) ? Number(given) * 1000 : given && ms(given as ms.StringValue)))
  .pipe(
    z.custom<number>((value) => typeof value === 'number' && value > 0, 'Write a duration, such as 90s, 20m or 2h.'),
  );

/** A list, or its only entry. */
export const list = <T extends z.ZodType>(entry: T) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(entry));

/** A map that may be written as the value of its main key alone. */
export const shortFor = <T extends z.ZodType>(key: string, schema: T) =>
  z.preprocess((value) => (typeof value === 'string' ? { [key]: value } : value), schema);

/** A map whose keys the user chooses. */
export const map = <T extends z.ZodType>(entry: T, keys?: { pattern: RegExp; rule: string }) =>
  z.record(keys ? text.regex(keys.pattern, keys.rule) : text, entry);

export const NAME = {
  pattern: /^[\p{L}\p{N}][\p{L}\p{N}_ -]{0,63}$/u,
  rule: 'A name has up to 64 letters, digits, spaces, "_" and "-", and starts with a letter or digit.',
};
export const name = text.regex(NAME.pattern, NAME.rule);
export const IDENTIFIER = {
  pattern: /^(?!__proto__)[A-Za-z_]\w{0,63}$/,
  rule: 'This name may have only letters, digits and "_", and cannot start with a digit.',
};

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;

/**
 * Parses a value and reports all that is wrong with it. The faulty parts are then left out,
 * so that later checks can look at the rest. Without a required top-level key, there is no rest.
 */
export function readFields<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
  at: At,
): z.output<Schema> | undefined {
  let value = given;
  const dropped: string[] = [];
  for (;;) {
    const parsed = schema.safeParse(value, { reportInput: true });
    if (parsed.success) return parsed.data;
    if (dropped.length === 0) value = structuredClone(value);
    // Leaving a part out can upset what holds it, which is no news.
    const fresh = parsed.error.issues.filter(
      ({ path }) =>
        !dropped.some((each) => `${each.slice(0, -1)},`.startsWith(`${JSON.stringify(path).slice(0, -1)},`)),
    );
    for (const issue of fresh) report(issue, at);
    const earlier = dropped.length;
    for (const { path } of parsed.error.issues) if (!drop(value, path, dropped)) return undefined;
    if (dropped.length === earlier) return undefined;
  }
}

/** Removes what the path leads to. Where that is absent or part of a list, it removes what holds it. */
function drop(root: unknown, path: PropertyKey[], dropped: string[]): boolean {
  let holder = root;
  let last: { from: Record<string, unknown>; key: string; depth: number } | undefined;
  for (const [depth, step] of path.entries()) {
    if (isRecord(holder)) {
      const keys = Object.keys(holder);
      const key = keys.find((each) => each === step) ?? keys.find((each) => each.toLowerCase() === step);
      if (key === undefined) break;
      last = { from: holder, key, depth };
      holder = holder[key];
    } else holder = Array.isArray(holder) ? holder[Number(step)] : undefined;
  }
  const isGone = path.some((_, depth) => dropped.includes(JSON.stringify(path.slice(0, depth + 1))));
  if (!last) return isGone;
  delete last.from[last.key];
  dropped.push(JSON.stringify(path.slice(0, last.depth + 1)));
  return true;
}

const KINDS: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map of keys',
  record: 'a map of keys',
};

function report(issue: z.core.$ZodIssue, root: At) {
  const at = root.in(...issue.path);
  const key = issue.path.findLast((step) => typeof step === 'string');
  if (issue.code === 'invalid_key') return at.key.error(issue.issues[0]?.message ?? issue.message);
  if (issue.code === 'custom' && issue.params?.onKey) return at.key.error(issue.message);
  if (issue.code !== 'invalid_type' || !issue.message.startsWith('Invalid')) return at.error(issue.message);
  if (issue.input === undefined || issue.input === null) return at.key.error(`"${key}" needs a value.`);
  const hint =
    issue.expected === 'string' && isRecord(issue.input)
      ? ' Put it in quotes if it starts with "{" or holds ": ".'
      : '';
  return at.error(`${key ? `"${key}"` : 'This'} must be ${KINDS[issue.expected] ?? issue.expected}.${hint}`);
}

/** What the user wrote for a key, in any letter case, even if it was refused. */
export function entryOf(value: unknown, key: string): unknown {
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.find(([given]) => given.toLowerCase() === key)?.[1] ?? undefined;
}

export const wrote = (value: unknown, key: string) => entryOf(value, key) !== undefined;
