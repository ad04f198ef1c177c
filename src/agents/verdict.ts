import { advances } from '../program/program.ts';

export type Verdict = { outcome: string } | { problem: 'missing' | 'conflicting' };

/** A line without what does not matter: emphasis, heading marks, letter case, dash style, spacing, a last full stop. */
export function normaliseLine(line: string): string {
  return line
    .normalize('NFKC')
    .replace(/[*`\uFEFF\u200B]|(?<![\p{L}\p{N}])_+|_(?![\p{L}\p{N}])/gu, '')
    .replace(/\s+/g, ' ')
    .replace(/^ ?#+ ?/, '')
    .replace(/ ?(?:[\u2012-\u2015]|-{2,}) ?/g, ' - ')
    .replace(/[\u2010\u2011\u2212]/g, '-')
    .replace(/ ?: ?/g, ': ')
    .trim()
    .replace(/[.!]$/, '')
    .toLowerCase();
}

/** The lines outside quotations and code fences, and those after a fence that is never closed. */
export function proseLines(message: string): { prose: string[]; unfenced: string[] } {
  const prose: string[] = [];
  let fence: { marks: string; lines: string[] } | undefined;
  for (const line of message.split(/\r\n?|\n/)) {
    const [, marks, rest = ''] = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})(.*)$/.exec(line) ?? [];
    if (fence) {
      if (marks?.startsWith(fence.marks) && rest.trim() === '') fence = undefined;
      else fence.lines.push(line);
    } else if (marks && !(marks.startsWith('`') && rest.includes('`'))) {
      fence = { marks, lines: [] };
    } else if (!/^\s*>/.test(line)) {
      prose.push(line);
    }
  }
  return { prose, unfenced: fence?.lines ?? [] };
}

const LIST_ITEM = /^\s*[-*+] /;
const SEPARATOR = /^(?:$| - |: |\. |! )/;

/** Reads the one verdict of a final message. Anything unclear is a problem, and never an outcome. */
export function readVerdict(message: string, verdicts: Record<string, string>): Verdict {
  const known = Object.entries(verdicts)
    .map(([outcome, line]) => ({ outcome, line: normaliseLine(line) }))
    .sort((a, b) => b.line.length - a.line.length);

  const plain = (source: string) => (LIST_ITEM.test(source) ? '' : normaliseLine(source));

  function read(source: string, index: number, lines: string[]) {
    const line = plain(source);
    const isIndentedCode =
      /^(?: {4}|\t)/.test(source) &&
      lines
        .slice(0, index)
        .findLast((each) => !/^(?: {4}|\t)/.test(each))
        ?.trim() === '';
    const verdict = known.find((each) => line.startsWith(each.line) && SEPARATOR.test(line.slice(each.line.length)));
    if (!verdict) return [];
    const rest = line.slice(verdict.line.length).replace(SEPARATOR, '');
    const offersAnother = known.some((other) => other !== verdict && offers(rest, other.line));
    return [{ ...verdict, index, clear: !offersAnother && !isIndentedCode }];
  }

  const { prose, unfenced } = proseLines(message);
  const found = prose.flatMap(read);
  const first = found.find(({ clear }) => clear);
  if (!first) return { problem: 'missing' };
  const { outcome } = first;

  /** Such as "VERDICT: FAILED", or "On reflection, VERDICT: FAIL" below the verdict. */
  function nearlyDisagrees(source: string, index: number) {
    const line = plain(source).replace(/^[^\p{L}\p{N}]+/u, '');
    if (!first || line.includes(first.line)) return false;
    const isMeant = (other: string) =>
      other.includes(' ')
        ? line.startsWith(other) || (index > first.index && line.includes(other))
        : /^(?:ed)?(?:$|[,;]| \()/.test(line.startsWith(other) ? line.slice(other.length) : '-');
    return known.some((other) => other.outcome !== outcome && isMeant(other.line));
  }

  // What is too doubtful to count as a verdict still counts against one.
  const agree = [...found, ...unfenced.flatMap(read)].every((each) => each.outcome === outcome);
  return agree && !(advances(outcome) && prose.some(nearlyDisagrees)) ? { outcome } : { problem: 'conflicting' };
}

/** Whether an explanation names another verdict: in full, or by its last part as an alternative. */
function offers(explanation: string, verdict: string) {
  const words = ` ${explanation
    .replace(/[/|]/g, ' or ')
    .replace(/[^\p{L}\p{N}_]+/gu, ' ')
    .trim()} `;
  const plain = (text: string) => text.replace(/[^\p{L}\p{N}_]+/gu, ' ').trim();
  const [whole, short] = [plain(verdict), plain(verdict.split(': ').at(-1) ?? verdict)];
  const inFull = whole.includes(' ') && words.includes(` ${whole} `);
  return inFull || words === ` ${short} ` || words.includes(` or ${short} `);
}
