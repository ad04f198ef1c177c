/** A value is in the group of each of its keys. */
export function groupBy<T>(values: T[], keysOf: (value: T) => string[]) {
  const groups = new Map<string, T[]>();
  for (const value of values)
    for (const key of keysOf(value)) if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  return groups;
}
