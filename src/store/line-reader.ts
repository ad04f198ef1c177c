import { createReadStream } from 'node:fs';
import { ifMissing } from './files.ts';

const NEWLINE = 0x0a;

/** Reads a growing file in flat memory. Each call yields the whole lines that were added since the last. */
export function lineReader(path: string, { from = 0, maxLineBytes = Infinity } = {}) {
  let offset = from;
  let partial: Buffer[] = [];
  let partialBytes = 0;
  const take = (last: Buffer) => {
    const text = Buffer.concat([...partial, last]).toString();
    [partial, partialBytes] = [[], 0];
    return text.split('\n');
  };
  /** With `ended`, a last line needs no newline. */
  return async function* read({ ended = false } = {}): AsyncGenerator<string[]> {
    try {
      for await (const chunk of createReadStream(path, { start: offset }) as AsyncIterable<Buffer>) {
        offset += chunk.length;
        const end = chunk.lastIndexOf(NEWLINE);
        if (end >= 0) yield take(chunk.subarray(0, end));
        partial.push(chunk.subarray(end + 1));
        partialBytes += chunk.length - end - 1;
        if (partialBytes > maxLineBytes) yield take(Buffer.alloc(0));
      }
      if (ended && partialBytes > 0) yield take(Buffer.alloc(0));
    } catch (error) {
      ifMissing(error);
    }
  };
}

/** A line that was cut short by a crash, or is not JSON at all, gives `undefined`. */
export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
