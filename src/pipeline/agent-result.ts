import { join, resolve } from 'node:path';
import { validatorFor } from '../agents/result-schema.ts';
import { fieldsOf, outcomesOf, pointerPath } from '../agents/schema-shape.ts';
import { normaliseLine, readVerdict } from '../agents/verdict.ts';
import { messageOf } from '../program/errors.ts';
import { isRecord, own } from '../program/own.ts';
import type { JsonSchema } from '../program/specs.ts';
import { libraryPath } from '../store/package.ts';
import { isFile } from '../store/read-text.ts';
import { toText } from '../templates/render.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import type { Compilation } from './compilation.ts';
import { NAME } from './fields.ts';
import { readYaml, type At } from './yaml-file.ts';

/** The schema goes to `claude` as one argument. */
const MAX_SCHEMA_BYTES = 100_000;

export function checkVerdicts(verdicts: Record<string, string>, at: At) {
  if (Object.keys(verdicts).length === 0) at.error('Give at least one verdict, as in: pass: "VERDICT: PASS".');
  for (const [outcome, line] of Object.entries(verdicts)) {
    const twin = Object.keys(verdicts).find((other) => normaliseLine(verdicts[other] ?? '') === normaliseLine(line));
    if (twin !== outcome) at.in(outcome).error(`This line cannot be told from the one for "${twin}".`);
    else if (line.trim().includes('\n') || !normaliseLine(line) || !('outcome' in readVerdict(line, verdicts))) {
      at.in(outcome).error('A verdict is one line of words, and not a list item or a quotation.');
    }
  }
}

export const findSchema = (name: string, folders: string[]) =>
  folders.map((folder) => resolve(folder, name)).find(isFile);

/** Reads a schema that is written in place, or named by its file. */
export function loadSchema(
  written: unknown,
  at: At,
  { sources, pipelineDir, projectDir, dialect }: Compilation,
): JsonSchema | undefined {
  let where: At | undefined = at;
  if (typeof written === 'string') {
    const folders = dialect?.schemaFolders ?? [
      pipelineDir,
      // A file that happens to lie there must not stand in for a shipped pipeline's schema.
      ...(pipelineDir.startsWith(libraryPath()) ? [] : [projectDir]),
      join(pipelineDir, 'schemas'),
      join(projectDir, '.claude/schemas'),
      libraryPath('schemas'),
    ];
    const file = findSchema(written, folders);
    const looked = dialect
      ? 'in .claude/schemas or .claude/worca/schemas'
      : 'beside the pipeline, in the project or in .claude/schemas';
    if (!file) at.error(`There is no ${written} ${looked}.`);
    where = file ? readYaml(file, sources, at)?.at : undefined;
  }
  const schema = where?.typed();
  const problem = where && schemaProblem(schema);
  if (problem) where?.error(problem);
  return isRecord(schema) && !problem ? schema : undefined;
}

function schemaProblem(schema: unknown): string | undefined {
  if (!isRecord(schema) || (schema.type ?? 'object') !== 'object') return 'A schema must describe an object.';
  if (Buffer.byteLength(JSON.stringify(schema)) > MAX_SCHEMA_BYTES)
    return `A schema can be ${MAX_SCHEMA_BYTES} bytes at most.`;
  const slips: string[] = [];
  try {
    validatorFor(schema, (keyword, known) => {
      const meant = nearest(keyword, known);
      if (meant && !keyword.startsWith('x-'))
        slips.push(`"${keyword}" is not a schema keyword. Did you mean "${meant}"?`);
      if (keyword === 'outcome') slips.push('A field such as "outcome" goes under "properties".');
    });
  } catch (error) {
    return `This is not a valid JSON Schema: ${messageOf(error)}.`;
  }
  if (slips[0]) return slips[0];
  const outcomes = outcomesOf(schema);
  const twin = outcomes ? undefined : nearest('outcome', Object.keys(fieldsOf(schema)));
  if (twin && twin !== 'outcomes') return `Only a field called "outcome" decides the stage. Rename "${twin}".`;
  if (outcomes ? outcomes.length === 0 : [schema.required].flat().includes('outcome'))
    return 'The schema\'s "outcome" must list its values in an "enum", so that routes can be checked.';
  const odd = outcomes?.find((outcome) => !NAME.pattern.test(outcome));
  return odd === undefined ? undefined : `The outcome "${odd}" cannot be routed. ${NAME.rule}`;
}

/** A field that can say "fail", and decides nothing. */
export function unreadVerdict(schema: JsonSchema, pointers: string[]): string | undefined {
  if (outcomesOf(schema)) return undefined;
  const canFail = (described: unknown) =>
    isRecord(described) && [described.enum].flat().some((value) => /^(?:fail|reject|revise)/i.test(toText(value)));
  return Object.entries(fieldsOf(schema)).find(
    ([field, described]) => described.some(canFail) && !pointers.includes(`/${field}`),
  )?.[0];
}

/** With a schema, an output is a JSON pointer into the result, or the description of its field of that name. */
export function pointersFor(outputs: Record<string, string>, schema: JsonSchema, at: At): Record<string, string> {
  const pointers = Object.entries(outputs).map(([name, written]) => {
    const pointer = written.startsWith('/') ? written : `/${name}`;
    checkPointer(pointer, schema, at.in(name));
    return [name, pointer] as const;
  });
  return Object.fromEntries(pointers);
}

/** A level that lists no fields accepts any. */
function checkPointer(pointer: string, schema: JsonSchema, at: At) {
  const { $defs, definitions } = schema;
  let level: unknown[] = [schema];
  for (const step of pointerPath(pointer)) {
    const fields = fieldsOf({ $defs, definitions, anyOf: level });
    const known = Object.keys(fields);
    if (known.length > 0 && !known.includes(step))
      return at.error(`The schema has no field "${step}".${suggest(step, known)}`);
    level = own(fields, step) ?? (/^\d+$/.test(step) ? level.map((each) => isRecord(each) && each.items) : []);
  }
}
