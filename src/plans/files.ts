import type { Block } from './blocks.ts';
import { fieldsOf, type Field } from './document.ts';
import { entriesOf, ONLY_READ, onlyReads } from './file-entries.ts';
import { cleanPath, isOutside, isPath, mayBePath, wordsOf } from './path-words.ts';

const NOUN = String.raw`(?:files?|file\(s\)|paths|modules|folders|directories|components)`;
const WHICH = '(?:(?:affected|changed|modified|new|touched|impacted|target|relevant|test) )?';
const VERB = String.raw`(?:affect|chang|creat|modif|touch|edit|add|delet|updat|writ|involv)\w*`;
const PURPOSE = `(?: (?:to be |to |that will |i will |that )?${VERB}(?:(?:,? (?:or|and) |, | ?[/&] ?)${VERB})*| list)?`;
export const FILES = new RegExp(
  String.raw`^(?=.*file|affected)${WHICH}${NOUN}(?: ?(?:/|and|&|or) ?${NOUN})?${PURPOSE}(?: ?\((?!read|ref).*\))?$`,
);
const NEXT_PART = /^(?:steps?\b|step-by-step|proof|risks|test (?:strategy|plan)|verification|acceptance|goal)/;

/** The paths that these blocks list as written. */
export const listedFiles = (blocks: Block[]) => [...new Set(fieldsOf(blocks, FILES).flatMap(pathsOfField))];

const WRITING_STEP = /^\W*step \d+\W+(?:create|add|implement|write|modify|update|edit) (.*)/i;

/** Adds the files of steps such as "Step 4: Create `src/a.ts`", where the task's own list has missed them. */
export function withStepFiles(listed: string[], blocks: Block[]) {
  const named = blocks.flatMap(({ kind, text }) => {
    const [first] = kind === 'code' ? [] : wordsOf(WRITING_STEP.exec(text)?.[1] ?? '');
    return first && isPath(first) && /\/[^/]+\.\w+$/.test(first.text) ? [cleanPath(first.text)] : [];
  });
  const missed = named.filter((path) => !isOutside(path) && !listed.some((each) => each.endsWith(path)));
  return [...new Set([...listed, ...missed])];
}

function pathsOfField({ value, body }: Field) {
  const paths = entriesOf(value);
  const parents: { depth: number; reads: boolean; own: string[] }[] = [];
  const prefixes = new Set<string>();
  const isList = body.some(({ kind }) => kind !== 'text');
  let group: { reads: boolean; own: string[] } | undefined;
  for (const block of body.flatMap(withCodeAsItems)) {
    const isItem = block.kind === 'item';
    while ((parents.at(-1)?.depth ?? 0) >= Math.max(block.depth + Number(!isItem), 1)) parents.pop();
    const isGroup = block.kind === 'heading' || (block.kind === 'text' && parents.length === 0 && block.label !== '');
    if (isGroup) [group, parents.length] = [undefined, 0];
    const parent = parents.at(-1) ?? group;
    const reads = Boolean(parent?.reads) || (isGroup && NEXT_PART.test(block.label));
    const isAside = isList && block.kind === 'text' && !isGroup && !startsWithPath(block.text);
    let own = reads || isAside ? [] : pathsOfBlock(block, parent?.own ?? []);
    const folder = parent?.own.find((path) => path.endsWith('/'));
    if (folder && own.length > 0) {
      prefixes.add(folder);
      own = own.map((path) => (path.split('/')[0] === folder.split('/')[0] ? path : folder + path));
    }
    const entry = { reads: reads || (own.length === 0 && onlyReads(block.label || block.text)), own };
    if (isItem) parents.push({ depth: block.depth, ...entry });
    else if (isGroup) group = { ...entry, own: block.kind === 'heading' || startsWithPath(block.text) ? own : [] };
    for (const path of own) paths.push(path);
  }
  return paths.filter((path) => !prefixes.has(path));
}

const startsWithPath = (text: string) => wordsOf(text).slice(0, 1).some(mayBePath);

/** A code block of paths, or a drawn tree of them, reads like a nested list. Other code names no file. */
function withCodeAsItems(block: Block): Block[] {
  if (block.kind !== 'code') return [block];
  if (!/^(?:|text|txt|plain\w*|tree)$/.test(block.lang ?? '')) return [];
  return block.text.split('\n').flatMap((line) => {
    const entry = line.replace(/^[\s│├└─|+`-]+/, '');
    const text = entry.replace(/\s(?:#|\/\/|<-|←| ).*/, '');
    const depth = block.depth + 1 + line.length - entry.length;
    return startsWithPath(text) ? [{ ...block, kind: 'item' as const, text, depth }] : [];
  });
}

function pathsOfBlock({ kind, text, cells, columns }: Block, above: string[]) {
  if (cells) {
    const column = columns?.findIndex((name) => /file|path|module/.test(name)) ?? -1;
    const cell = cells[column] ?? cells.find((each) => wordsOf(each).some(isPath)) ?? '';
    const reads = cells.some((each) => ONLY_READ.test(`(${each})`) || /^(?:inspect|keep)$/i.test(each));
    return reads ? [] : entriesOf(cell);
  }
  // What is nested under a file says what changes in it, unless it starts with a whole path.
  if (above.some((path) => !path.endsWith('/'))) {
    const [first] = wordsOf(text);
    return first && isPath(first) && first.text.includes('/') ? [cleanPath(first.text)] : [];
  }
  return entriesOf(kind === 'item' ? text.replace(/(?<!,)\n/g, ' ') : text);
}
