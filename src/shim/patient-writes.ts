import { closeSync, openSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isNoSpace } from '../store/disk.ts';

const RETRY_MS = 200;
const MAX_HELD_BYTES = 16 * 2 ** 20;

function hasRoomFor(write: () => void) {
  try {
    write();
    return true;
  } catch (error) {
    if (isNoSpace(error)) return false;
    throw error;
  }
}

/** What a job has done is known only to its shim, so on a full disk the shim waits for room. */
export async function whenThereIsRoom(write: () => void) {
  while (!hasRoomFor(write)) await sleep(RETRY_MS);
}

/** Appends, and holds back what a full disk refuses. Of a job that prints a flood while it is stopped, it keeps the start. */
export function openPatientFile(path: string) {
  const held: Buffer[] = [];
  let heldBytes = 0;
  let file: number | undefined;

  function flush() {
    file ??= openSync(path, 'a');
    for (let chunk = held[0]; chunk; chunk = held[0]) {
      const written = writeSync(file, chunk);
      heldBytes -= written;
      held.splice(0, 1, ...(written < chunk.length ? [chunk.subarray(written)] : []));
    }
  }

  hasRoomFor(flush);
  return {
    write(chunk: Buffer) {
      if (heldBytes < MAX_HELD_BYTES) {
        held.push(chunk);
        heldBytes += chunk.length;
      }
      hasRoomFor(flush);
    },
    async close() {
      await whenThereIsRoom(flush);
      if (file !== undefined) closeSync(file);
    },
  };
}
