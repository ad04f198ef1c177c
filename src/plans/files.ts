import type { Block } from './blocks.ts';
import { fieldsOf, type Field } from './document.ts';
import { cleanPath, isPath, mayBePath, wordsOf, type Word } from './path-words.ts';

export const FILES =
  /^(?:(?:affected|changed|modified|new|touched|impacted|target|key|test) )?(?:files?|file\(s\)|paths|modules(?= ?(?:\/|and|&) ?files))(?: ?(?:\/|and|&|or) ?(?:modules|folders|directories|files))?(?: (?:to be |to |that will |i will |that )?(?:(?:affect|chang|creat|modif|touch|edit|add|delet|updat|writ|involv)\w*(?:,? (?:or|and) |, | ?[/&] ?)?)+| list)?(?: ?\(.*\))?$|^affected modules$/;

const READS =
  /^(?:read|refer|ref\b|inspect|check|keep|see\b|review|consult|context|verify|run\b|unchanged|untouched|existing, unchanged|no (?:other |code )?(?:changes?|edits?)|not (?:chang|touch|modif)|do(?:n't| not)|leave|left alone|out of scope)/i;
const ALSO_WRITES = /(?:\band |\bor |\/|& )(?:modify|update|edit|fix|create)/i;
const ONLY_READ =
  /(?:\(|[—–:|-]\s)\s*(?:read|read[ -]only|(?:for )?(?:reference|context)(?: only)?|unchanged|untouched|no changes?(?: needed| required| expected)?|not (?:changed|modified|touched)|do not (?:change|modify|edit|touch))\s*(?:[).,;|]|$)/i;
const JOINER =
  /^(?:and|or|to|&|\+|→|->|=>|\/|create|modify|update|edit|delete|remove|add|new|rename|move|rewrite|\W+)$/i;

/** The paths that these blocks list as written. */
export const listedFiles = (blocks: Block[]) => [...new Set(fieldsOf(blocks, FILES).flatMap(pathsOfField))];

function pathsOfField({ value, body }: Field) {
  const paths = entriesOf(value);
  const parents: { depth: number; reads: boolean; own: string[] }[] = [];
  const prefixes = new Set<string>();
  let groupReads = false;
  for (const block of body) {
    while ((parents.at(-1)?.depth ?? 0) >= Math.max(block.depth + Number(block.kind !== 'item'), 1)) parents.pop();
    const parent = parents.at(-1);
    const isGroup = block.kind === 'heading' || (block.kind === 'text' && !parent && block.label !== '');
    if (isGroup) groupReads = onlyReads(block.label);
    const reads = groupReads || Boolean(parent?.reads);
    let own = reads ? [] : pathsOfBlock(block, parent?.own ?? []);
    const folder = parent?.own.find((path) => path.endsWith('/'));
    if (folder && own.length > 0) {
      prefixes.add(folder);
      own = own.map((path) => (path.startsWith(folder) ? path : folder + path));
    }
    if (block.kind === 'item') parents.push({ depth: block.depth, reads: reads || onlyReads(block.label), own });
    for (const path of own) paths.push(path);
  }
  return paths.filter((path) => !prefixes.has(path));
}

function pathsOfBlock({ kind, text, cells, columns }: Block, above: string[]) {
  if (kind === 'code') return entriesOf(text.replace(/[ \t](?:#|\/\/|<-|←) .*/g, ''));
  if (cells) {
    const column = columns?.findIndex((name) => /file|path|module/.test(name)) ?? -1;
    const cell = cells[column] ?? cells.find((each) => wordsOf(each).some(isPath)) ?? '';
    const reads = cells.some(
      (each) => each !== cell && (ONLY_READ.test(`(${each})`) || /^(?:inspect|keep)$/i.test(each)),
    );
    return reads ? [] : entriesOf(cell);
  }
  // What is nested under a file says what changes in it.
  if (above.some((path) => !path.endsWith('/')))
    return wordsOf(text)
      .slice(0, 1)
      .filter((word) => isPath(word) && word.text.includes('/'))
      .map((word) => cleanPath(word.text));
  return entriesOf(kind === 'item' ? text.replace(/(?<!,)\n/g, ' ') : text);
}

const onlyReads = (words: string) => READS.test(words) && !ALSO_WRITES.test(words);

/** The text with its code spans filled in, so that the punctuation in them is not taken for the sentence's. */
const masked = (text: string) => text.replace(/`[^`\n]+`/g, (span) => `\`${'x'.repeat(span.length - 2)}\``);

function entriesOf(text: string) {
  const mask = masked(text).replace(/\([^()]*\)|\{[^{}]*\}/g, (aside) => 'x'.repeat(aside.length));
  const paths: string[] = [];
  let [start, inRemark, reads] = [0, false, false];
  for (const { index, 0: mark } of mask.matchAll(/[,;\n]|\.(?= )|$/g)) {
    const entry = readEntry(text.slice(start, index).trim());
    if (entry.reads !== undefined) reads = entry.reads;
    // After a remark, a comma starts a new entry only if that has the same shape: a path, then a remark or nothing.
    if (!reads && (!inRemark || entry.leads))
      paths.push(...(inRemark ? entry.paths.filter(isPath) : entry.paths).map((word) => cleanPath(word.text)));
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
