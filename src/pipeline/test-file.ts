import * as z from 'zod';
import { isRecord } from '../program/own.ts';
import type { ScriptedReply } from '../program/specs.ts';
import { count, fields, filled, flag, list, map, oneOf, readFields, text, wrote } from './fields.ts';
import { readReply } from './scenario.ts';
import type { Sources } from './sources.ts';
import { readYaml, type At } from './yaml-file.ts';

const sharedShape = { variables: map(text).default({}), stages: map(z.unknown()).default({}) };

const fileSchema = fields({ ...sharedShape, pipeline: filled.optional(), cases: z.array(z.unknown()).default([]) });

const caseSchema = fields({
  ...sharedShape,
  name: filled.optional(),
  headless: flag.default(false),
  expect: fields({
    result: oneOf(['passed', 'failed', 'waiting']).default('passed'),
    path: list(filled).optional(),
    waivers: list(filled).default([]),
    prompts: map(list(filled)).default({}),
  }).prefault({}),
});

export type TestCase = z.output<typeof caseSchema> & { name: string; at: At };
export type TestFile = z.output<z.ZodObject<typeof sharedShape>> & { pipeline: string; cases: TestCase[]; at: At };

export function readTestFile(file: string, sources: Sources): TestFile | undefined {
  const yaml = readYaml(file, sources);
  const read = yaml && readFields(fileSchema, yaml.value ?? {}, yaml.at);
  if (!read) return undefined;
  const { value, at } = yaml;
  if (!wrote(value, 'pipeline')) at.key.error('A test file needs "pipeline": a name, or a file from this folder.');
  if (read.cases.length === 0) at.in('cases').key.error('A test file needs "cases", with at least one case under it.');
  const cases = read.cases.flatMap((written, index) => {
    const each = readFields(caseSchema, written, at.in('cases', index));
    return each ? { ...each, name: each.name ?? `case ${index + 1}`, at: at.in('cases', index) } : [];
  });
  return read.pipeline === undefined ? undefined : { ...read, pipeline: read.pipeline, cases, at };
}

/** What stands in for one step. */
export type Play =
  | ({ kind: 'agent' } & ScriptedReply)
  | { kind: 'command'; code: number; stdout: string; changes: string[]; outputs?: Record<string, unknown> }
  | { kind: 'action'; outcome: string; say: string; outputs: Record<string, unknown> }
  | { kind: 'gate'; choice: string; feedback: string };

/** A step that a case can script, with the outcomes that a gate or an action can be given. */
export type Part = { kind: 'agent' | 'command' } | { kind: 'action' | 'gate'; outcomes: [string, ...string[]] };

const outputs = map(z.unknown()).optional();
const commandSchema = fields({
  exit_code: count(0, 255).default(0),
  stdout: text.default(''),
  changes: list(text).default([]),
  outputs,
});

export function readPlay(part: Part, value: unknown, at: At): Play | undefined {
  const typedOutputs = () =>
    wrote(value, 'outputs') ? (at.in('outputs').typed() as Record<string, unknown>) : undefined;
  switch (part.kind) {
    case 'agent': {
      const reply = readReply(value, at);
      return reply && { kind: 'agent', ...reply };
    }
    case 'command': {
      const word = isRecord(value) ? undefined : readFields(oneOf(['pass', 'fail']), value, at);
      const read = isRecord(value) ? readFields(commandSchema, value, at) : undefined;
      if (word) return { kind: 'command', code: word === 'pass' ? 0 : 1, stdout: '', changes: [] };
      return (
        read && {
          kind: 'command',
          code: read.exit_code,
          stdout: read.stdout,
          changes: read.changes,
          outputs: typedOutputs(),
        }
      );
    }
    case 'action': {
      const schema = fields({
        outcome: oneOf(part.outcomes).default(part.outcomes[0]),
        say: text.default(''),
        outputs,
      });
      const read = readFields(schema, isRecord(value) ? value : { outcome: value }, at);
      return read && { kind: 'action', ...read, outputs: typedOutputs() ?? {} };
    }
    case 'gate': {
      const schema = fields({ choice: oneOf(part.outcomes).optional(), feedback: text.default('') });
      const answer = isRecord(value) ? value : { choice: value };
      const read = readFields(schema, answer, at);
      if (!wrote(answer, 'choice')) at.error(`An answer needs a "choice": ${part.outcomes.join(', ')}.`);
      return read?.choice ? { kind: 'gate', choice: read.choice, feedback: read.feedback } : undefined;
    }
  }
}
