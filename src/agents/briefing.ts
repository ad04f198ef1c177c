import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { GatewalkError, messageOf } from '../program/errors.ts';
import type { StepCall } from '../program/messages.ts';
import type { AgentSpec, Template } from '../program/specs.ts';
import { globsOfRules, render, renderPath, type Values } from '../templates/render.ts';
import { readNote, type Lookup } from '../templates/step-values.ts';
import type { Briefing, Deliverables } from './prompt.ts';
import { cliNamed } from './runtimes/index.ts';

/** An agent's step, as far as its prompt depends on it. */
export interface Assignment {
  spec: AgentSpec;
  values: Values;
  cwd: string;
  outputsFile: string;
  call: Pick<StepCall, 'notes' | 'round'>;
}

/** What a briefing needs of the world: a real run's, or one that is only imagined. */
export interface BriefingFiles {
  get: Lookup;
  /** Where the agent will find a path that the pipeline names. */
  locate(path: string): string;
  read(path: string): string;
  /** Puts the text in a file for the agent, and gives its path. */
  handOver(name: string, text: string): Promise<string>;
}

export function deliverablesOf({ spec, values, cwd, outputsFile, call }: Assignment): Deliverables {
  const { schema, verdicts } = spec;
  const given = schema && cliNamed(spec.runtime).schemaForModel(schema);
  const isLoosened = schema && !isDeepStrictEqual({ ...given, $schema: 0 }, { ...schema, $schema: 0 });
  return {
    output: spec.output && resolve(cwd, renderPath(spec.output, values)),
    savedForIt: spec.readOnly,
    mayStand: spec.revises && call.round > 1,
    outputs: Object.keys(spec.outputs).length > 0 ? { path: outputsFile, keys: spec.outputs } : undefined,
    verdicts,
    verdictInOutput: spec.verdictInOutput && !spec.readOnly,
    fullSchema: isLoosened ? schema : undefined,
  };
}

export async function composeBriefing(assignment: Assignment, files: BriefingFiles): Promise<Briefing> {
  const { spec, values, call } = assignment;
  const located = (path: Template) => files.locate(renderPath(path, values));
  const notes = call.notes.map(async (note, index) => {
    const read = await readNote(files.get, note);
    return { ...read, path: read.file ?? (await files.handOver(`${index + 1}.md`, read.text)) };
  });
  return {
    notes: await Promise.all(notes),
    task: taskOf(assignment, files),
    inputs: spec.inputs.map(located),
    ...globsOfRules(spec, values),
    round: call.round,
    maxRounds: spec.maxRounds && call.round > spec.maxRounds ? undefined : spec.maxRounds,
    preface: spec.preface,
    sections: spec.sections.map(({ path, ...section }) => ({ ...section, path: path && located(path) })),
  };
}

function taskOf({ spec: { task }, values, cwd }: Assignment, files: BriefingFiles) {
  if ('text' in task) return render(task.text, values);
  const path = resolve(cwd, files.locate(renderPath(task.file, values)));
  try {
    return files.read(path);
  } catch (cause) {
    throw new GatewalkError(`The task file ${path} ${messageOf(cause)}.`, { cause });
  }
}
