import { distance } from 'fastest-levenshtein';

const fold = (name: string) => name.toLowerCase().replace(/[-_ ]/g, '');
const letters = (name: string) => name.split('').sort().join('');

/** The known name that `name` most likely misspells, if any. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  const given = fold(name);
  let best: { name: string; edits: number } | undefined;
  for (const candidate of known) {
    const wanted = fold(candidate);
    const allowed = Math.min(2, Math.floor(Math.max(given.length, wanted.length) / 4));
    if (Math.abs(given.length - wanted.length) > allowed) continue;
    const plain = distance(given, wanted);
    // Two letters that changed places are one slip.
    const edits = plain === 2 && letters(given) === letters(wanted) ? 1 : plain;
    if (edits <= allowed && edits < (best?.edits ?? Infinity)) best = { name: candidate, edits };
  }
  return best?.name;
}

/** A sentence to follow an error: the likely fix or, failing that, what there is to choose from. */
export function suggest(name: string, known: Iterable<string>): string {
  const names = [...known];
  const likely = nearest(name, names) ?? names.find((each) => name.length > 3 && fold(each).includes(fold(name)));
  if (likely) return ` Did you mean "${likely}"?`;
  return names.length > 0 && names.length <= 24 ? ` Choose from: ${names.join(', ')}.` : '';
}
