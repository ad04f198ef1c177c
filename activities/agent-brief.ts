import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { taskByFile, type Briefing, type Deliverables } from '../src/agents/prompt.ts';
import { schemaForModel } from '../src/agents/schema-shape.ts';
import { GatewalkError, messageOf } from '../src/program/errors.ts';
import { MAX_TEXT_BYTES, type AgentSpec } from '../src/program/specs.ts';
import { readText } from '../src/store/read-text.ts';
import { render, renderPath } from '../src/templates/render.ts';
import { readNote } from '../src/templates/step-values.ts';
import type { StepContext } from './step-context.ts';
import { globsOf } from './tree-rules.ts';

export type AgentStep = StepContext<AgentSpec>;

export function deliverablesOf({ spec, values, cwd, outputsFile }: AgentStep): Deliverables {
  const { schema, verdicts } = spec;
  const isLoosened = schema && !isDeepStrictEqual({ ...schemaForModel(schema), $schema: 0 }, { ...schema, $schema: 0 });
  return {
    output: spec.output && resolve(cwd, renderPath(spec.output, values)),
    savedForIt: spec.readOnly,
    outputs: Object.keys(spec.outputs).length > 0 ? { path: outputsFile, keys: spec.outputs } : undefined,
    verdicts,
    verdictInOutput: spec.verdictInOutput && !spec.readOnly,
    fullSchema: isLoosened ? schema : undefined,
  };
}

export async function briefingOf(step: AgentStep, isTooLong: boolean): Promise<Briefing> {
  const { spec, values, call, store } = step;
  const notes = call.notes.map(async (note, index) => {
    const read = await readNote(store.get, note);
    return { ...read, path: read.file ?? (await handOver(step, `${index + 1}.md`, read.text)) };
  });
  const task = taskOf(step);
  const isByFile = isTooLong || Buffer.byteLength(JSON.stringify(task)) > MAX_TEXT_BYTES;
  return {
    task: isByFile ? taskByFile(task, await handOver(step, 'task.md', task)) : task,
    inputs: spec.inputs.map((input) => locate(step, renderPath(input, values))),
    scope: spec.scope && globsOf(spec.scope, step),
    protect: globsOf(spec.protect, step),
    notes: await Promise.all(notes),
    round: call.round,
    maxRounds: spec.maxRounds,
    preface: spec.preface,
    sections: spec.sections.map(({ path, ...section }) => ({
      ...section,
      path: path && locate(step, renderPath(path, values)),
    })),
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

function taskOf(step: AgentStep) {
  const {
    spec: { task },
    values,
    cwd,
  } = step;
  if ('text' in task) return render(task.text, values);
  const path = resolve(cwd, locate(step, renderPath(task.file, values)));
  try {
    return readText(path);
  } catch (cause) {
    throw new GatewalkError(`The task file ${path} ${messageOf(cause)}.`, { cause });
  }
}
