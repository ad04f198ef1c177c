import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { withoutInnerFences } from './fences.ts';

/** A heading, paragraph, list item, table row or code block. A document is a flat list of them. */
export interface Block {
  kind: 'heading' | 'text' | 'item' | 'row' | 'code';
  /** As written, without the marks that make it a block. */
  text: string;
  line: number;
  /** The last line. An item's includes all that is nested in it. */
  end: number;
  /** A heading's level, or the number of lists around the block. */
  depth: number;
  /** What the block is named, in lower case: a heading's text, a first cell, or the words before a colon. */
  label: string;
  /** What follows the label. */
  value: string;
  checked?: boolean;
  numbered?: boolean;
  cells?: string[];
  /** The labels of a row's columns. A header row has none. */
  columns?: string[];
  lang?: string;
}

// Inline marks stay as written: emphasis would eat `__init__.py` and `src/**/*.ts`, and it takes quadratic time.
const INLINE = ['attention', 'labelStartLink', 'labelStartImage', 'labelEnd', 'htmlText', 'codeText', 'autolink'];
const GFM_INLINE = ['strikethrough', 'emailAutolink', 'protocolAutolink', 'wwwAutolink', 'tasklistCheck'];
// Plans put `---` straight under a line of text, and mean a rule by it.
const DISABLED = [...INLINE, ...GFM_INLINE, 'setextUnderline', 'codeIndented', 'definition', 'htmlFlow'];
const OPTIONS = {
  extensions: [gfm(), { disable: { null: DISABLED } }],
  mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] })),
};

const LABEL = /^(?:(\*\*|__)([^*\n]{1,80}?)\1[ \t]*[:：]?|([^\n:：`|]{1,60}|`\w+`)[:：](?=\s|$))/;
const STARTS_FIELD = /^(?:\*\*[^*]{1,80}(?::\*\*|\*\*\s*:|\*\*\s*$)|[A-Za-z][\w /-]{0,40}:(?:\s|$))/;

export const plain = (text: string) =>
  text
    .replace(/\*\*(?![/*.])|(?<![/*])\*\*|~~|`/g, '')
    .replace(/\s+/g, ' ')
    .trim();

const labelOf = (text: string) =>
  plain(text.slice(0, 200).replace(/[_*]/g, ' '))
    .toLowerCase()
    .replace(/^[^\p{L}]+|[\s:：.]+$/gu, '');

function labelled(text: string) {
  const numbering = /^\d+[.)] +/.exec(text)?.[0].length ?? 0;
  const found = LABEL.exec(text.slice(numbering));
  if (!found) return { label: '', value: text };
  return { label: labelOf(found[2] ?? found[3] ?? ''), value: text.slice(numbering + found[0].length).trim() };
}

export function readBlocks(lines: string[]): Block[] {
  const source = withoutInnerFences(lines).join('\n');
  const raw = (first?: Nodes, last = first) =>
    first && last ? source.slice(first.position?.start.offset, last.position?.end.offset) : '';
  const blocks: Block[] = [];
  let commentEnd = 0;

  function visit(node: Nodes, depth: number, item?: Nodes) {
    const line = node.position?.start.line ?? 1;
    const place = { line, end: (item ?? node).position?.end.line ?? line, depth };
    if (node.type === 'heading' && line > commentEnd) {
      const text = raw(node.children[0], node.children.at(-1));
      const named = text.includes(':') ? labelled(text) : undefined;
      const name = named?.label ? named : { label: labelOf(text), value: '' };
      blocks.push({ ...place, kind: 'heading', depth: node.depth, text, ...name });
    } else if (node.type === 'code' && line > commentEnd)
      blocks.push({ ...place, kind: 'code', text: node.value, label: '', value: node.value, lang: node.lang ?? '' });
    else if (node.type === 'paragraph') addParagraph(raw(node), place, Boolean(item));
    else if (node.type === 'table' && line > commentEnd) {
      let columns: string[] | undefined;
      for (const [index, row] of node.children.entries()) {
        const cells = row.children.map(({ children }) =>
          raw(children[0], children.at(-1))
            .replaceAll('\\|', '|')
            .replace(/<br ?\/?>/gi, '\n'),
        );
        const at = row.position?.start.line ?? line + index;
        const name = { label: labelOf(cells[0] ?? ''), value: cells.slice(1).join('\n') };
        blocks.push({ kind: 'row', line: at, end: at, depth, text: cells.join(' | '), cells, columns, ...name });
        columns ??= cells.map(labelOf);
      }
    } else if ('children' in node)
      for (const [index, child] of node.children.entries())
        visit(child, depth + Number(node.type === 'list'), node.type === 'listItem' && index === 0 ? node : undefined);
  }

  /** Labelled lines with no blank line between them are one paragraph to Markdown, and a block each here. */
  function addParagraph(text: string, place: Pick<Block, 'line' | 'end' | 'depth'>, isItem: boolean) {
    const parts: { line: number; lines: string[] }[] = [];
    for (const [index, each] of text.split('\n').entries()) {
      const [line, words] = [place.line + index, each.replace(/^[\s>]+/, '').trimEnd()];
      if (line > commentEnd && words.startsWith('<!--')) commentEnd = endOfComment(lines, line);
      if (line <= commentEnd) continue;
      if (parts.length === 0 || STARTS_FIELD.test(words)) parts.push({ line, lines: [] });
      parts.at(-1)?.lines.push(words);
    }
    for (const { line, lines: own } of parts) {
      const opens = isItem && line === place.line;
      const box = opens ? /^\[([ xX✓✔~-]?)\](?:\s+|$)/.exec(own[0] ?? '') : null;
      const words = own.join('\n').slice(box?.[0].length);
      blocks.push({
        kind: opens ? 'item' : 'text',
        text: words,
        line,
        end: opens ? place.end : line + own.length - 1,
        depth: place.depth,
        checked: box ? /[xX✓✔]/.test(box[1] ?? '') : undefined,
        numbered: opens && /^\s*\d/.test(lines[line - 1] ?? ''),
        ...labelled(words),
      });
    }
  }

  visit(fromMarkdown(source, OPTIONS), 0);
  return blocks;
}

/** A comment that is never closed hides only its first line. */
function endOfComment(lines: string[], start: number) {
  for (let line = start; line <= lines.length; line++) {
    if (line > start && lines[line - 1]?.includes('<!--')) break;
    if (lines[line - 1]?.includes('-->')) return line;
  }
  return start;
}
