import * as z from 'zod';
import type { StageScope } from './compilation.ts';
import { readFields, text, writtenAs, type count } from './fields.ts';
import type { At } from './yaml-file.ts';

type Count = ReturnType<typeof count>;

/** A number, or a template that gives one at launch. */
export function countOrVariable(schema: Count) {
  const either = text.transform((given, context) => {
    if (given.includes('{')) return given;
    const { data, error } = schema.safeParse(given);
    if (error) context.addIssue({ code: 'custom', message: error.issues[0]?.message });
    return data ?? z.NEVER;
  });
  writtenAs.add<z.ZodType>(either, { json: { ...writtenAs.get(schema)?.json, pattern: '^\\d+$|\\{' } });
  return either;
}

export function knownCount(written: string | number | undefined, schema: Count, at: At, scope: StageScope) {
  if (typeof written !== 'string') return written;
  const known = scope.known(scope.path(written, at));
  if (known === undefined) at.error('This must be known at launch. Use only variables that have a value.');
  return known === undefined ? undefined : readFields(schema, known, at);
}
