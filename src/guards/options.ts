export interface Options {
  flags: { name: string; value?: string }[];
  operands: string[];
}

/**
 * Reads arguments as getopt does. `valued` lists, with spaces between, the flags that take a value.
 * With `inOrder`, the first operand ends the flags, as it does for a program that runs another.
 */
export function readOptions(args: string[], valued = '', inOrder = false): Options {
  const takesValue = new Set(valued.split(' '));
  const flags: Options['flags'] = [];
  const operands: string[] = [];
  let next = 0;
  for (let arg = args[next++]; arg !== undefined && arg !== '--'; arg = args[next++]) {
    if (arg.startsWith('--')) {
      const [name = arg, attached] = arg.split(/=(.*)/s);
      flags.push({ name, value: attached ?? (takesValue.has(name) ? args[next++] : undefined) });
    } else if (/^-./.test(arg)) {
      for (let at = 1; at < arg.length; at++) {
        const name = `-${arg[at]}`;
        flags.push({ name, value: takesValue.has(name) ? arg.slice(at + 1) || args[next++] : undefined });
        if (takesValue.has(name)) break;
      }
    } else {
      operands.push(arg);
      if (inOrder) break;
    }
  }
  return { flags, operands: operands.concat(args.slice(next)) };
}

/** A long flag may be abbreviated. */
export const hasFlag = ({ flags }: Options, ...wanted: string[]) =>
  flags.some(({ name }) => wanted.some((each) => (name.startsWith('--') ? each.startsWith(name) : each === name)));

export const valuesOf = ({ flags }: Options, ...wanted: string[]) =>
  flags.flatMap(({ name, value }) => (wanted.includes(name) && value !== undefined ? [value] : []));
