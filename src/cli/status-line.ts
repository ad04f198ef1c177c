import { elapsed } from '../program/measures.ts';
import type { FeedItem } from '../runs/feed.ts';
import { inert, isFancy, type Screen } from './terminal.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const ERASE_LINE = '\r\x1b[2K';
/** With wrapping off, wide characters cannot spill onto a second line that would never be erased. */
const unwrapped = (text: string) => `\x1b[?7l${text}\x1b[?7h`;

/** The animated last line of a terminal: the working step, its time, and what its agent is doing. */
export function createStatusLine(out: Screen) {
  const working = new Map<string, { since: number; doing: string }>();
  let frame = 0;
  let isDrawn = false;

  function erase() {
    if (isDrawn) out.stream.write(ERASE_LINE);
    isDrawn = false;
  }

  return {
    erase,
    note(item: FeedItem) {
      const step = item.step === undefined ? undefined : working.get(item.step);
      if (item.type === 'output') {
        if (step) step.doing = item.lines.findLast((line) => line.trim()) ?? step.doing;
      } else if (item.type === 'started' && item.step)
        working.set(item.step, { since: Date.parse(item.at), doing: '' });
      else if (item.step) working.delete(item.step);
    },
    draw() {
      const [first] = working;
      if (!first || !isFancy(out.stream)) return erase();
      const [id, { since, doing }] = first;
      const others = working.size > 1 ? ` and ${working.size - 1} more` : '';
      const words = inert(`${id}${others}  ${elapsed(Math.max(0, Date.now() - since))}  ${doing}`).replaceAll(
        '\t',
        ' ',
      );
      const spinner = out.paint('cyan', FRAMES.charAt(frame++ % FRAMES.length));
      out.stream.write(
        `${ERASE_LINE}${unwrapped(`${spinner} ${out.paint('dim', words.slice(0, out.stream.columns - 3))}`)}`,
      );
      isDrawn = true;
    },
  };
}
