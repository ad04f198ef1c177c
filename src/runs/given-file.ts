import { existsSync } from 'node:fs';
import { messageOf, UsageError } from '../program/errors.ts';
import { isFile, readText } from '../store/read-text.ts';

/** The text of a file that was named in place of a value. A pipe is refused, as reading it would hold a server up. */
export function readGivenFile(path: string) {
  if (existsSync(path) && !isFile(path)) throw new UsageError(`${path} is not a file.`);
  try {
    return readText(path);
  } catch (cause) {
    throw new UsageError(`${path} ${messageOf(cause)}.`, { cause });
  }
}
