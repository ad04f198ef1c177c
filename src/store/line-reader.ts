import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { orNothing } from '../program/or-nothing.ts';
import { ifMissing } from './files.ts';

const NEWLINE = 0x0a;
const CHUNK_BYTES = 64 * 1024;

/** Reads a growing file in flat memory. Each call yields the whole lines that were added since the last. */
export function lineReader(path: string, { maxLineBytes = Infinity } = {}) {
  let offset = 0;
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

/** A file's lines from the last to the first. It reads no further back than its caller goes. */
export async function* linesBackwards(path: string): AsyncGenerator<string> {
  const file = await open(path).catch(ifMissing);
  if (!file) return;
  try {
    let partial: Buffer[] = [];
    for (let end = (await file.stat()).size; end > 0; end -= CHUNK_BYTES) {
      const length = Math.min(end, CHUNK_BYTES);
      const { buffer: chunk } = await file.read(Buffer.alloc(length), 0, length, end - length);
      const cut = chunk.indexOf(NEWLINE);
      partial.unshift(chunk.subarray(cut + 1));
      if (cut < 0) continue;
      yield* Buffer.concat(partial).toString().split('\n').toReversed();
      partial = [chunk.subarray(0, cut)];
    }
    yield Buffer.concat(partial).toString();
  } finally {
    await file.close();
  }
}

/** A line that was cut short by a crash, or is not JSON at all, gives `undefined`. */
export const parseLine = (line: string) => orNothing((): unknown => JSON.parse(line));
