import { writeFile } from 'node:fs/promises';
import type { Deliverables } from '../src/agents/prompt.ts';
import { judgeReplies, type Reply } from '../src/agents/replies.ts';
import { isFile, readText } from '../src/store/read-text.ts';
import type { AgentStep } from './agent-brief.ts';
import { hasContent, hashOf, type WatchedFiles } from './step-files.ts';

export type { Reply };

/** Judges an agent's replies by the files on disk. */
export const acceptReplies = (step: AgentStep, replies: Reply[], deliverables: Deliverables, files: WatchedFiles) =>
  judgeReplies(step, replies, deliverables, {
    ...files,
    hasContent,
    read: readText,
    save: writeFile, // A folder's files count through the tree.
    digest: async (path) => (isFile(path) ? hashOf(path) : undefined),
  });
