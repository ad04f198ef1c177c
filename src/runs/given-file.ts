import { existsSync } from 'node:fs';
import { messageOf, UsageError } from '../program/errors.ts';
import { isFile, readText } from '../store/read-text.ts';

/** The text of a file that a user named. */
export function readGiven(path: string, maxBytes?: number) {
  try {
    return readText(path, maxBytes);
  } catch (cause) {
    throw new UsageError(`${path} ${messageOf(cause)}.`, { cause });
  }
}

/** For a server, which would be held up by reading a pipe. */
export function readGivenFile(path: string) {
  if (existsSync(path) && !isFile(path)) throw new UsageError(`${path} is not a file.`);
  return readGiven(path);
}
