import { messageOf, UsageError } from '../program/errors.ts';
import { readText } from '../store/read-text.ts';

/** The text of a file that was named in place of a value. */
export function readGivenFile(path: string) {
  try {
    return readText(path);
  } catch (cause) {
    throw new UsageError(`${path} ${messageOf(cause)}.`, { cause });
  }
}
