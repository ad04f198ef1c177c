export const MAX_TASKS = 500;
export const MAX_BYTES = 4 * 1024 * 1024;
const MAX_NESTING = 20;

export const TOO_LARGE = 'The plan is larger than 4 MB, which is the limit. Split it into several plans.';

/** Finds what is too large to read, before any time is spent on it. */
export function excessIn(text: string, lines: string[]) {
  if (text.length > MAX_BYTES) return { line: 1, message: TOO_LARGE };
  const nested = new RegExp(`^(?:[ \\t]*(?:>|[-*+] (?![-*+ ]*$)|\\d+[.)] )){${MAX_NESTING + 1}}`);
  const deep = lines.findIndex((line) => nested.test(line));
  if (deep >= 0)
    return { line: deep + 1, message: `This is nested more than ${MAX_NESTING} deep, which is the limit.` };
  return undefined;
}
