import { cleanPath, isPath, mayBePath, wordsOf, type Word } from './path-words.ts';

const READS =
  /^(?:read|refer|ref\b|inspect|check|keep|see\b|review|consult|context|verify|run\b|unchanged|untouched|existing, unchanged|no (?:other |code )?(?:changes?|edits?)|not (?:chang|touch|modif)|do(?:n't| not)|leave|left alone|out of scope)/i;
const ALSO_WRITES = /(?:\band |\bor |\/|& )(?:modify|update|edit|fix|create)/i;
export const ONLY_READ =
  /(?:\(|[—–:|-]\s)\s*(?:read|read[ -]only|(?:for )?(?:reference|context)(?: only)?|unchanged|untouched|no changes?(?: needed| required| expected)?|not (?:changed|modified|touched)|do not (?:change|modify|edit|touch))\s*(?:[).,;|]|$)/i;
const JOINER =
  /^(?:and|or|to|&|\+|→|->|=>|\/|create|modify|update|edit|delete|remove|add|new|rename|move|rewrite|\W+)$/i;

export const onlyReads = (words: string) =>
  READS.test(words.replace(/^files (?:to (?:be )?|for )?/, '')) && !ALSO_WRITES.test(words);

/** The text with its code spans filled in, so that the punctuation in them is not taken for the sentence's. */
const masked = (text: string) => text.replace(/`[^`\n]+`/g, (span) => `\`${'x'.repeat(span.length - 2)}\``);

/** The paths in a line of a list of files: `Modify: a.ts (why), b.ts — why`. */
export function entriesOf(text: string) {
  const mask = masked(text).replace(/\([^()]*\)|\{[^{}]*\}/g, (aside) => 'x'.repeat(aside.length));
  const paths: string[] = [];
  let [start, inRemark, reads] = [0, false, false];
  for (const { index, 0: mark } of mask.matchAll(/[,;\n]|\.(?= )|$/g)) {
    const entry = readEntry(text.slice(start, index).trim());
    if (entry.reads !== undefined) reads = entry.reads;
    // A remark goes on past a comma, unless what follows is again a path with a remark of its own.
    const startsAnew = entry.leads && (text[start - 1] !== ',' || entry.hasRemark || text[index - 1] === ')');
    const found = inRemark ? entry.paths.filter((word) => startsAnew && isPath(word)) : entry.paths;
    if (!reads) paths.push(...found.map((word) => cleanPath(word.text)));
    inRemark = mark !== '\n' && (inRemark || entry.hasRemark);
    if (mark !== ',') reads = false;
    start = index + 1;
  }
  return paths;
}

interface Entry {
  paths: Word[];
  /** Nothing but paths comes before the remark. */
  leads: boolean;
  hasRemark: boolean;
  /** Set when the entry has a verb, which also holds for those after a comma. */
  reads?: boolean;
}

function readEntry(text: string): Entry {
  const mask = masked(text).replace(/(?<=^|[\s`*])\([^()]*\)(?!\/)/g, (aside) => '\0'.repeat(aside.length));
  const kept = text.replace(/[^]/g, (char, index: number) => (mask[index] === '\0' ? ' ' : char));
  let [start, reads]: [number, boolean | undefined] = [0, undefined];
  for (const { index, 0: mark } of mask.matchAll(/\s(?:--?|–)\s|—|:(?:\*\*)?(?=\s)|：|$/g)) {
    const words = wordsOf(kept.slice(start, index));
    const first = words[0];
    if (first && !mayBePath(first) && (start === 0 || !reads))
      reads = onlyReads(words.map((word) => word.text).join(' ')) || (mark ? false : reads);
    const named = words.filter((word) => word.quoted || !JOINER.test(word.text));
    const leads = named.length > 0 && named.every(mayBePath);
    const paths = leads ? named : beforeAside(words).filter(isPath);
    if (paths.length > 0) return { paths: ONLY_READ.test(text) ? [] : paths, leads, hasRemark: mark !== '', reads };
    start = index + mark.length;
  }
  return { paths: [], leads: false, hasRemark: false, reads };
}

function beforeAside(words: Word[]) {
  const first = words.findIndex(isPath);
  const end = words.findIndex(
    ({ text }, index) => index > first && /^(?:like|per|see|using|so|which|that|because|as|mirroring)$/i.test(text),
  );
  return end < 0 ? words : words.slice(0, end);
}

const POINTS_TO = /^(?:per|see|according|based|following|using|like|against|mirroring|described|defined|specified)$/i;

/** The paths that a sentence names, other than those that it only points to. */
export function filesInSentence(text: string) {
  const words = wordsOf(text);
  const isPointedTo = (index: number) =>
    POINTS_TO.test(words[index - 1]?.text ?? '') ||
    (/^(?:to|on|in|the)$/.test(words[index - 1]?.text ?? '') && POINTS_TO.test(words[index - 2]?.text ?? ''));
  const written = words.filter((word, index) => isPath(word) && !isPointedTo(index));
  return [...new Set(written.map((word) => cleanPath(word.text)))];
}
