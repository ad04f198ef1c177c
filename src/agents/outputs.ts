import { messageOf } from '../program/errors.ts';
import { isRecord } from '../program/own.ts';

/** The declared outputs in the file that the step wrote, or what is wrong with it. */
export async function readOutputs(
  path: string,
  keys: string[],
  files: { isWritten(path: string): Promise<boolean>; read(path: string): string },
): Promise<{ outputs: Record<string, unknown>; problem?: string }> {
  const refuse = (why: string) => ({ outputs: {}, problem: `The outputs file ${path} ${why}.` });
  if (keys.length === 0) return { outputs: {} };
  if (!(await files.isWritten(path))) return refuse('was not written by this step');
  let value: unknown;
  try {
    value = JSON.parse(files.read(path));
  } catch (error) {
    return refuse(error instanceof SyntaxError ? `is not valid JSON (${error.message})` : messageOf(error));
  }
  if (!isRecord(value)) return refuse('does not hold a JSON object');
  const missing = keys.filter((key) => !Object.hasOwn(value, key));
  if (missing.length > 0) return refuse(`has no ${missing.map((key) => `"${key}"`).join(', ')}`);
  return { outputs: Object.fromEntries(keys.map((key) => [key, value[key]])) };
}
