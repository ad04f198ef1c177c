import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { UsageError } from '../program/errors.ts';
import { isRecord } from '../program/own.ts';
import type { RecordEntry } from '../program/record.ts';

const REMOVED = '[A line that looked like a secret was not shared.]';

/** What one push adds to a run's store. */
export interface LogEntry {
  version: 1;
  at: number;
  log: string;
  /** The queue of the home that wrote it. */
  from: string;
  /** In the log of a space, that of its holder. */
  fence?: number;
  record: RecordEntry[];
  /** By path in the run's folder. */
  files: Record<string, { text: string } | { base64: string }>;
  /** Paths on the writer's machine, each with the one in the run's folder that it stands for. */
  paths: [there: string, here: string][];
}

type Content = LogEntry['files'][string];

const isJson = (path: string) => !/^(?:artifacts|steps)\//.test(path);

export const contentOf = (bytes: Buffer): Content =>
  isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };

/** A file as this machine should have it. A blob keeps its name, though a path in it is now this machine's. */
export function localBytes(path: string, content: Content, paths: LogEntry['paths'], dir: string): Buffer | string {
  if ('base64' in content) return Buffer.from(content.base64, 'base64');
  if (!isJson(path) || paths.length === 0) return content.text;
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  const places = new Map(paths.map(([there, here]) => [inJson(there), inJson(join(dir, here))]));
  const known = [...places.keys()].sort((a, b) => b.length - a.length).map((each) => each.replace(/[^\w/]/g, '\\$&'));
  return content.text.replace(new RegExp(known.join('|'), 'g'), (there) => places.get(there) ?? there);
}

async function mapStrings(value: unknown, change: (text: string) => Promise<string>): Promise<unknown> {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return Promise.all(value.map((each) => mapStrings(each, change)));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    await Promise.all(Object.entries(value).map(async ([key, each]) => [key, await mapStrings(each, change)])),
  );
}

/**
 * Scans a file that is about to be shared. What a person is sending is refused, so that they can put it right.
 * What a step has printed cannot be taken back, so those lines are left out.
 */
export async function withoutSecrets(path: string, content: Content, onSecret: 'refuse' | 'remove'): Promise<Content> {
  if (!('text' in content)) return content;
  const { findSecrets } = await import('../guards/secrets.ts');
  async function clean(text: string) {
    // No secret is this short.
    const secrets = text.length < 12 ? [] : await findSecrets(isJson(path) ? 'text' : path, text);
    if (secrets[0] && onSecret === 'refuse') {
      const where = isJson(path) ? 'The task, the feedback, a variable or a file of the pipeline' : path;
      throw new UsageError(
        `${where} holds what looks like a secret (${secrets[0].kind}), which all who can fetch from GATEWALK_REMOTE could read. Take it out, and give it to the workers in their environment.`,
      );
    }
    if (secrets.length === 0) return text;
    const lines = text.split('\n');
    for (const { line, endLine } of secrets) lines.fill(REMOVED, line - 1, endLine);
    return lines.join('\n');
  }
  return {
    text: isJson(path) ? JSON.stringify(await mapStrings(JSON.parse(content.text), clean)) : await clean(content.text),
  };
}
