import { rmSync } from 'node:fs';
import { scratchDir, writeFiles } from './scratch.js';

/** Does the work in a scratch project that has these files and the agent `worker`. */
export async function inScratch(files, work) {
  const dir = scratchDir();
  try {
    writeFiles(dir, { 'agents/worker.md': 'You work.', ...files });
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true });
  }
}
