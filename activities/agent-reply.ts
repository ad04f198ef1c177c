import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Deliverables } from '../src/agents/prompt.ts';
import { judgeReplies, type Reply } from '../src/agents/replies.ts';
import { isFile, readText } from '../src/store/read-text.ts';
import type { AgentStep } from './agent-brief.ts';
import { hasContent, type WatchedFiles } from './step-files.ts';

export type { Reply };

/** Judges an agent's replies by the files on disk. */
export const acceptReplies = (step: AgentStep, replies: Reply[], deliverables: Deliverables, files: WatchedFiles) =>
  judgeReplies(step, replies, deliverables, { ...files, hasContent, read: readText, save: writeFile, digest: hashOf });

/** A folder's files count through the tree. */
export async function hashOf(path: string) {
  if (!isFile(path)) return undefined;
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}
