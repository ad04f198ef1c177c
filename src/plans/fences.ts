const FENCE = /^([ \t]*)(`{3,}(?!.*`)|~{3,})(.*)$/;

/**
 * Plans quote Markdown in a fence no longer than the fences inside it, where CommonMark would end the block early.
 * This blanks the inner fences. If they do not pair up, CommonMark's reading stands.
 */
export function withoutInnerFences(lines: string[]) {
  const repaired = [...lines];
  let outer: { marks: string; indent: number; isMarkdown: boolean } | undefined;
  let inner: number[] = [];
  let depth = 0;
  for (const [index, line] of lines.entries()) {
    const [, indent = '', marks, info = ''] = FENCE.exec(line) ?? [];
    if (!marks) continue;
    // A bare fence in quoted Markdown opens a block if it is set off above and has text straight below.
    const looksOpening = depth === 0 && /^\s*$|:\**\s*$/.test(lines[index - 1] ?? '') && lines[index + 1]?.trim();
    const opens = info.trim() || (outer?.isMarkdown && looksOpening);
    if (!outer) outer = { marks, indent: indent.length, isMarkdown: /^\s*(?:md|markdown)\b/i.test(info) };
    else if (!marks.startsWith(outer.marks) || indent.length > outer.indent + 3) continue;
    else if (opens || depth > 0) {
      depth += opens ? 1 : -1;
      inner.push(index);
    } else {
      for (const each of inner) repaired[each] = '';
      [outer, inner] = [undefined, []];
    }
  }
  return outer && inner.length > 0 ? lines : repaired;
}

/** Blanks what surrounds a document: its front matter, or the fence that a model put around all of it, with any words outside that. */
export function unwrapped(lines: string[]) {
  const first = lines.findIndex((line) => line.trim());
  const isStructure = (line: string) => /^(?:#+ |```|~~~|\*\*|[-*] )/.test(line);
  const [open, close] = [lines.findIndex(isStructure), lines.findLastIndex(isStructure)];
  if (/^`{3,}(?:markdown|md)\s*$/i.test(lines[open] ?? '') && /^`{3,}\s*$/.test(lines[close] ?? ''))
    return lines.map((line, index) => (index <= open || index >= close ? '' : line));
  if (lines[first]?.trim() !== '---' || !/^[\w-]+:/.test(lines[first + 1] ?? '')) return lines;
  const end = lines.findIndex((line, index) => index > first && line.trim() === '---');
  return lines.map((line, index) => (index <= end ? '' : line));
}
