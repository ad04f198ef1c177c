import { join } from 'node:path';
import { digestOf } from '../store/digest.ts';
import { createOnce, readJson } from '../store/files.ts';
import type { WorkspaceAddress } from './workspace.ts';

/** What a run remembers of a check that passed on a tree and left it as it was. Stages and guards share it. */
export function passedCheck({ privateDir }: WorkspaceAddress, script: string, tree: string) {
  const path = join(privateDir, 'checks', digestOf(`${tree}\n${script}`));
  return {
    recall: () => readJson<{ stdout: string; output: string }>(path),
    remember: ({ stdout, output }: { stdout: string; output: string }) =>
      createOnce(path, JSON.stringify({ stdout, output })),
  };
}
