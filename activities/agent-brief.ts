import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { composeBriefing } from '../src/agents/briefing.ts';
import { taskByFile, type Briefing } from '../src/agents/prompt.ts';
import { MAX_TEXT_BYTES, type AgentSpec } from '../src/program/specs.ts';
import { readText } from '../src/store/read-text.ts';
import type { StepContext } from './step-context.ts';

export { deliverablesOf } from '../src/agents/briefing.ts';

export type AgentStep = StepContext<AgentSpec>;

export async function briefingOf(step: AgentStep, isTooLong: boolean): Promise<Briefing> {
  const { task, ...briefing } = await composeBriefing(step, {
    get: step.store.get,
    locate: (path) => locate(step, path),
    read: readText,
    handOver: (name, text) => handOver(step, name, text),
  });
  const isByFile = isTooLong || Buffer.byteLength(JSON.stringify(task)) > MAX_TEXT_BYTES;
  return {
    ...briefing,
    guidance: await step.store.guidance(),
    task: isByFile ? taskByFile(task, await handOver(step, 'task.md', task)) : task,
  };
}

export const notesDir = ({ dir }: AgentStep) => join(dir, 'notes');

async function handOver(step: AgentStep, name: string, text: string) {
  await mkdir(notesDir(step), { recursive: true });
  await writeFile(join(notesDir(step), name), text);
  return join(notesDir(step), name);
}

/** A file that the user has not committed is in their checkout, and not in the worktree. */
function locate({ cwd, manifest }: AgentStep, path: string) {
  const inCheckout = resolve(manifest.projectDir, path);
  return !existsSync(resolve(cwd, path)) && existsSync(inCheckout) ? inCheckout : path;
}
