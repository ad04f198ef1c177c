import type { Problem } from '../program/problem.ts';
import type { Block } from './blocks.ts';

/** A plan's file while it is being read. */
export interface Document {
  file: string;
  lines: string[];
  blocks: Block[];
  problems: Problem[];
}

/** A labelled value, however it is written: a section, a `Label:` line, a list item or a table row. */
export interface Field extends Block {
  /** The blocks that belong to the label. */
  body: Block[];
}

export function report(
  { file, lines, problems }: Document,
  severity: Problem['severity'],
  line: number,
  message: string,
) {
  const source = lines[line - 1]?.trimEnd() ?? '';
  const indent = source.length - source.trimStart().length;
  problems.push({
    severity,
    file,
    line,
    column: indent + 1,
    length: Math.max(1, source.length - indent),
    message,
    source,
  });
}

/** The lines from `first` to `last`, without the blank lines and rules at either end. */
export function excerpt({ lines }: Document, first: number, last: number) {
  const own = lines.slice(first - 1, last);
  const counts = (line: string) => !/^\s*(?:[-*_]{3,}\s*)?$/.test(line);
  return own.slice(own.findIndex(counts), own.findLastIndex(counts) + 1).join('\n');
}

export function fieldsOf(blocks: Block[], name: RegExp): Field[] {
  const fields: Field[] = [];
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index];
    if (!block || !name.test(block.label)) continue;
    const body: Block[] = [];
    for (let next = blocks[index + 1]; next && belongs(next, block, body); next = blocks[++index + 1]) body.push(next);
    fields.push({ ...block, body });
  }
  return fields;
}

export const fieldOf = (blocks: Block[], name: RegExp) => fieldsOf(blocks, name).at(0);

export const textOf = (field?: Field) =>
  field ? [field.value, ...field.body.map(({ text }) => text)].join('\n').trim() : '';

/** Labels that divide a list of files, or are themselves paths, and so do not end it. */
const SUBLABEL = /^(?:creat|modif|delet|remov|new|chang|edit|updat|add|read|reference|tests?$)|^\S+[./]\S+$/;

function belongs(block: Block, owner: Block, body: Block[]) {
  if (owner.kind === 'heading') return block.kind !== 'heading' || block.depth > owner.depth;
  if (owner.kind === 'row' || block.kind === 'heading') return false;
  if (owner.kind === 'item') {
    // What follows a numbered label is often not indented under it.
    const isUnindented = owner.numbered && owner.end === owner.line && !block.numbered && block.kind !== 'text';
    return block.line <= owner.end || Boolean(isUnindented);
  }
  if (block.depth < owner.depth) return false;
  if (block.kind === 'text' && block.depth > owner.depth) return true;
  if (block.kind === 'text')
    return block.label ? /files/.test(owner.label) && SUBLABEL.test(block.label) : !owner.value && body.length === 0;
  if (block.kind === 'code') return !owner.value && body.length === 0;
  if (block.kind === 'row') return !owner.value || /files/.test(owner.label);
  const startsSteps = block.checked !== undefined && (body[0] ? body[0].checked === undefined : owner.value !== '');
  return block.depth > owner.depth && !/^step \d/.test(block.label) && !startsSteps;
}
