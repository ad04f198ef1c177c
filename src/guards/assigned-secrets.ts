const NAME = String.raw`(?:secret|passw(?:or)?d|(?<!(?:page|next|continuation)[_-]?)token|(?:api|access|secret|private)[_-]?key)`;
const ASSIGN = String.raw`["'\]]{0,2}(?:: ?(?:str|string))?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}`;
// Every repeat is bounded, so that a minified file takes linear time.
const QUOTED = String.raw`["'\x60]([^\s"'\x60]{20,2000})["'\x60]`;
const BARE = String.raw`([\w+/.-]{20,2000}={0,2})(?=[ \t]{0,40}(?:$|#))`;
const ASSIGNMENT = new RegExp(`${NAME}${ASSIGN}(?:${QUOTED}|${BARE})`, 'gim');

/** Look-ups, templates, hashes, versions, paths, URLs and contract addresses. */
const SOMETHING_ELSE = /^[$%<{^~.]|[$#{]\{|:\/\/|^sha\d+[-:]|^pbkdf2|^0x[\da-f]{40}$|^\/\w+\/[\w.-]+\/|^arn:|^npm:/i;
const LOCK_FILE = /(\.lock|-lock\.(json|yaml)|\.sum)$/;

/** Long, random-looking literals assigned to a name that ends in secret, password, token or API key. */
export function assignedSecrets(path: string, text: string): { start: number; end: number; value: string }[] {
  if (LOCK_FILE.test(path)) return [];
  return [...text.matchAll(ASSIGNMENT)]
    .map((match) => ({ start: match.index, end: match.index + match[0].length, value: match[1] ?? match[2] ?? '' }))
    .filter(({ value }) => !SOMETHING_ELSE.test(value) && looksRandom(value));
}

/** Entropy alone takes `getAccessTokenFromHeader2` for a key. Words are also longer than the runs in random text. */
function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  const meanRun = runs.join('').length / runs.length;
  return /\d/.test(value) && /[a-z]/i.test(value) && meanRun < 3.3 && bitsPerCharacter(value) > 3;
}

function bitsPerCharacter(value: string): number {
  const counts = new Map<string, number>();
  for (const character of value) counts.set(character, (counts.get(character) ?? 0) + 1);
  return [...counts.values()].reduce((bits, n) => bits - (n / value.length) * Math.log2(n / value.length), 0);
}
