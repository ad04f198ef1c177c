import { readFileSync, statSync } from 'node:fs';
import { GatewalkError, hasCode, messageOf } from '../program/errors.ts';
import { orNothing } from '../program/or-nothing.ts';
import { MAX_TEXT_BYTES } from '../program/specs.ts';

/** Reads a file that a user or an agent wrote, less any BOM. Its errors read well after the file's name. */
export function readText(path: string, maxBytes = MAX_TEXT_BYTES): string {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new GatewalkError('is a folder, not a file');
    if (stats.size > maxBytes) throw new GatewalkError(`is larger than the limit of ${maxBytes / 2 ** 20} MB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (error instanceof GatewalkError) throw error;
    throw new GatewalkError(explain(error), { cause: error });
  }
}

function explain(error: unknown) {
  if (hasCode(error, 'ENOENT', 'ENOTDIR')) return 'does not exist';
  if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) return 'is not UTF-8 text. Save it as UTF-8';
  return `cannot be read (${messageOf(error)})`;
}

export const isFile = (path: string) => orNothing(() => statSync(path).isFile()) ?? false;
