import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type * as z from 'zod';
import { messageOf, UsageError } from '../program/errors.ts';
import { ANY_RUN, selectRun } from '../runs/select.ts';
import type { Session } from '../runs/session.ts';

function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new UsageError(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('\n'));
}

export const queryOf = <T>(c: Context, schema: z.ZodType<T>) => parse(schema, c.req.query());

/** No body counts as an empty object. */
export async function bodyOf<T>(c: Context, schema: z.ZodType<T>) {
  const text = await c.req.text();
  try {
    return parse(schema, JSON.parse(text || '{}'));
  } catch (error) {
    throw error instanceof SyntaxError ? new UsageError(`The body is not JSON: ${error.message}`) : error;
  }
}

/** The run with this id, or with this start of one. A whole id costs no listing. */
export async function findRun(session: Session, prefix: string) {
  if (await session.store.has(prefix)) return prefix;
  return selectRun(session, prefix, ANY_RUN).catch((cause: unknown) => {
    throw new HTTPException(404, { message: messageOf(cause), cause });
  });
}
