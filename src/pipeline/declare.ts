import { isRecord, own } from '../program/own.ts';
import { suggest } from '../templates/suggest.ts';
import type { Compilation, Declaration } from './compilation.ts';
import { wrote } from './fields.ts';
import { stageTypes } from './stages/index.ts';
import type { Common } from './stages/stage-type.ts';
import type { At } from './yaml-file.ts';

const MAX_STAGES = 2000;
const MAX_DEPTH = 16;

/** A stage whose own fields have been read. */
export interface Declared extends Declaration {
  name: string;
  type: string;
  common: Common;
  at: At;
  /** The stages directly inside it. */
  children: Declared[];
}

const UNREADABLE = {
  common: { on: {}, post: false, variables: {} },
  declaration: { outputs: [], access: 'writes' as const, mentions: [], build: () => undefined },
};

export const withDescendants = (stage: Declared): Declared[] => [stage, ...stage.children.flatMap(withDescendants)];

function entryOf(value: unknown, key: string) {
  const found = isRecord(value) ? Object.entries(value).find(([given]) => given.toLowerCase() === key)?.[1] : undefined;
  return typeof found === 'string' ? found : undefined;
}

function typeOf(value: unknown, at: At) {
  const type = entryOf(value, 'type')?.toLowerCase();
  if (type !== undefined) return type;
  if (wrote(value, 'parallel')) return 'parallel';
  if (!wrote(value, 'run') || wrote(value, 'agent')) return 'agent';
  at.in('run').key.error('Only a command has "run". Add "type: command".');
  return 'command';
}

/** Reads a pipeline's stages at every depth. One with errors still holds its name and place, so nothing else is blamed. */
export function declareStages(values: unknown[], listAt: At, compilation: Compilation): Declared[] {
  const names = new Set<string>();
  let count = 0;
  let blocks = 0;

  function declare(value: unknown, at: At, depth: number): Declared[] {
    if (++count === MAX_STAGES + 1) at.error(`A pipeline can have ${MAX_STAGES} stages at most.`);
    if (depth > MAX_DEPTH) at.error(`Stages can nest ${MAX_DEPTH} deep at most.`);
    if (count > MAX_STAGES || depth > MAX_DEPTH) return [];
    const type = typeOf(value, at);
    const name = entryOf(value, 'name') ?? (type === 'parallel' ? `parallel-${++blocks}` : '');
    const stageType = own(stageTypes, type);
    if (!isRecord(value)) at.error('A stage is a map of keys, as in: { name: build, agent: implementer }.');
    else if (!name && !wrote(value, 'name')) at.error('This stage needs a "name".');
    if (!stageType) at.in('type').error(`"${type}" is not a stage type.${suggest(type, Object.keys(stageTypes))}`);
    // Letter case aside, because a stage's name is also a folder's.
    if (name && names.has(name.toLowerCase())) at.in('name').error(`There is already a stage called "${name}".`);
    names.add(name.toLowerCase());

    const { common, declaration }: { common: Common; declaration: Declaration } =
      (isRecord(value) && stageType?.({ name, value, at }, compilation)) || UNREADABLE;
    if (common.post && depth > 1) at.in('post').key.error('Only a top-level stage can be a post stage.');
    const { members } = declaration;
    const children = members?.stages.flatMap((member, index) =>
      declare(member, members.at.in('stages', index), depth + 1),
    );
    return [{ ...declaration, name, type, common, at, children: children ?? [] }];
  }

  return values.flatMap((value, index) => declare(value, listAt.in(index), 1));
}
