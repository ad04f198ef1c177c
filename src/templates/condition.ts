/** Splits `name == value` or `name != value`. The value is the rest of the line, with or without quotes. */
export function parseCondition(text: string): { name: string; negated: boolean; equals: string[] } | undefined {
  const [, name, operator, rest] = /^\{{0,2}([^{}=!]+?)\}{0,2}\s*(==|!=)(?!=)\s*(\S.*)$/.exec(text.trim()) ?? [];
  if (name === undefined || rest === undefined) return undefined;
  const unquoted = /^(["'])(.*)\1$/.exec(rest)?.[2];
  return { name, negated: operator === '!=', equals: unquoted === undefined ? [rest] : [unquoted, rest] };
}
