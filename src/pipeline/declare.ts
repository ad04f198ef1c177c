import { isRecord, own } from '../program/own.ts';
import { suggest } from '../templates/suggest.ts';
import type { Compilation, Declaration, Generated, Setting, Written } from './compilation.ts';
import { entryOf, wrote } from './fields.ts';
import { stageTypes } from './stages/index.ts';
import { UNFINISHED, type Common } from './stages/stage-type.ts';
import type { At } from './yaml-file.ts';

const MAX_STAGES = 2000;
const MAX_DEPTH = 16;

/** A stage whose own fields have been read. */
export interface Declared extends Declaration {
  name: string;
  type: string;
  common: Common;
  at: At;
  setting: Setting;
  /** Set if the compiler made it, for a stage that the user wrote. */
  generated?: Generated;
  /** The stages directly inside it. Each inner list is a member with its companions. */
  children: Declared[][];
}

const UNREADABLE = { common: { on: {}, post: false, show: false, variables: {} }, declaration: UNFINISHED };

export const withDescendants = (stage: Declared): Declared[] => [
  stage,
  ...stage.children.flat().flatMap(withDescendants),
];

function textOf(value: unknown, key: string) {
  const found = entryOf(value, key);
  return typeof found === 'string' ? found : undefined;
}

function typeOf(value: unknown, at: At) {
  const type = textOf(value, 'type')?.toLowerCase();
  if (type !== undefined) return type;
  if (wrote(value, 'parallel')) return 'parallel';
  if (!wrote(value, 'run') || wrote(value, 'agent')) return 'agent';
  at.in('run').key.error('Only a command has "run". Add "type: command".');
  return 'command';
}

/** Reads a pipeline's stages at every depth. One with errors still holds its name and place, so nothing else is blamed. */
export function declareStages(stages: Written[], top: Setting, compilation: Compilation): Declared[] {
  const names = new Set<string>();
  const { found } = compilation;
  let blocks = 0;

  function declareAll(list: Written[], around: Setting, depth: number): Declared[][] {
    const members: Declared[][] = [];
    for (const written of list) members.push(declare(written, around, depth, members.at(-1)?.[0]?.name));
    return members;
  }

  function declare({ value, at, generated }: Written, around: Setting, depth: number, previous?: string): Declared[] {
    if (++found.count === MAX_STAGES + 1) at.error(`A pipeline can have ${MAX_STAGES} stages at most.`);
    if (depth > MAX_DEPTH && !generated) at.error(`Stages can nest ${MAX_DEPTH} deep at most.`);
    if (found.count > MAX_STAGES || (depth > MAX_DEPTH && !generated)) return [];
    const type = typeOf(value, at);
    const name = generated?.name ?? textOf(value, 'name') ?? (type === 'parallel' ? `parallel-${++blocks}` : '');
    const stageType = own(stageTypes, type);
    if (!isRecord(value)) at.error('A stage is a map of keys, as in: { name: build, agent: implementer }.');
    else if (!name && !wrote(value, 'name')) at.error('This stage needs a "name".');
    if (!stageType) at.in('type').error(`"${type}" is not a stage type.${suggest(type, Object.keys(stageTypes))}`);
    // Letter case aside, because a stage's name is also a folder's.
    const isTwin = name !== '' && names.has(name.toLowerCase());
    if (isTwin) at.in('name').error(`There is already a stage called "${name.replace(/.*:/, '')}".`);
    names.add(name.toLowerCase());

    const source = { name, value, at, generated, previous, around };
    const { common, declaration }: { common: Common; declaration: Declaration } =
      (isRecord(value) && stageType?.(source, compilation)) || UNREADABLE;
    if (common.post && (depth > 1 || compilation.prefix))
      at.in('post').key.error('Only a top-level stage of the pipeline that is run can be a post stage.');
    const ownVariables = Object.entries(common.variables).map(
      ([key, text]) => [key, { text, at: at.in('variables', key) }] as const,
    );
    const setting: Setting = {
      ...around,
      owner: generated ? around.owner : name,
      variables: { ...around.variables, ...Object.fromEntries(ownVariables) },
    };
    const { members, companions = [] } = isTwin ? ({} as Declaration) : declaration;
    const children = members ? declareAll(members.stages, { ...setting, ...members.setting }, depth + 1) : [];
    const stage = { ...declaration, name, type, common, at, setting, generated, children };
    found.stages.push({ ...stage, name: compilation.prefix + name });
    return [stage, ...declareAll(companions, setting, depth).flat()];
  }

  return declareAll(stages, top, 1).flat();
}
