import { basename } from 'node:path';
import { CORRECTIONS, FEEDBACK } from '../program/messages.ts';
import { own } from '../program/own.ts';
import { MAX_TEXT_BYTES, type Template } from '../program/specs.ts';
import { parseTemplate, pathsIn, type Mention } from '../templates/parse.ts';
import { render } from '../templates/render.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import { loadBlock } from './agent-files.ts';
import type { Compilation, KnownStage, Setting, StageScope } from './compilation.ts';
import { checkInput } from './inputs.ts';
import type { Place } from './sources.ts';
import type { At } from './yaml-file.ts';

export const COMMON_OUTPUTS = ['outcome', 'status', 'summary', 'feedback'];
const RUN_VALUES = ['run.id', FEEDBACK, CORRECTIONS, 'run.waivers', 'iteration', 'trigger'];
const MAX_VARIABLE_DEPTH = 32;
/** What a reference counts for against the size limit. */
const REFERENCE_WEIGHT = 64;

/** The names that a whole pipeline shares. */
export interface Namespace {
  compilation: Compilation;
  /** The file's own. `null` is one that the user must supply. */
  variables: { values: Record<string, string | null>; at: At };
  /** For an included pipeline: the values that its stage gives it. */
  bound: Record<string, Template>;
  builtIn: Record<string, Template>;
  given: Record<string, string>;
  place: Record<string, string>;
  stages: Map<string, KnownStage & { index: number; last: number; sees(consumer: number): boolean }>;
  /** Whether the first stage can have run by the time the second does. */
  canPrecede(producer: number, consumer: number): boolean;
  /** Filled in with the launch values that are read, each with its first reader. */
  used: Map<string, Place>;
}

type Style = 'prose' | 'path' | 'role';

/** Resolves names as the stage at `index` sees them. The file's own variables are expanded in place. */
export function scopeFor(namespace: Namespace, index: number, setting: Setting, isOff = false): StageScope {
  const { compilation, variables, given, bound, place, stages } = namespace;
  const local = setting.variables;
  const stageDir = [
    ...(namespace.builtIn.artifact_dir ?? []),
    `/${setting.owner}`,
    ...(setting.inItem ? [{ path: ['run', 'item_dir'] }] : []),
  ];
  const builtIn = { ...namespace.builtIn, stage_dir: stageDir };
  const qualified = (name: string) => compilation.prefix + name;
  const shared = { ...builtIn, ...variables.values, ...bound, ...given };
  const everyVariable = { ...shared, ...local };
  /** Inside the file's variables, a stage's only fill in names that have no other value. */
  const fillers = Object.fromEntries(Object.entries(local).filter(([name]) => !Object.hasOwn(shared, name)));
  const reads = new Set<string>();
  const expanding: string[] = [];
  let weight = 0;

  function compile(text: string, at: Place, style: Style, stageVariables?: Setting['variables']): Template {
    if (expanding.length === 0) weight = 0;
    weight += text.length;
    const dialect = style === 'role' ? compilation.dialect : undefined;
    return parseTemplate(text, {
      problem(message, source) {
        if (style !== 'role') at.error(message, source);
        else if (dialect) at.warn(message, source);
      },
      block: (name, source) => block(name, at, source),
      name(mention) {
        if (style === 'role' && !mention.doubled) return undefined;
        weight += REFERENCE_WEIGHT;
        const native = (name: string) =>
          variable({ ...mention, name }, at, style, stageVariables) ?? runValue({ ...mention, name }, at, style);
        return dialect ? dialect.resolve(mention, at, native) : (native(mention.name) ?? unknown(mention, at, style));
      },
    });
  }

  function expand(key: string, label: string, at: Place, source: string, make: () => Template): Template {
    if (weight > MAX_TEXT_BYTES) return [];
    if (expanding.includes(key)) at.error(`"${label}" is defined by way of itself.`, source);
    else if (expanding.length >= MAX_VARIABLE_DEPTH)
      at.error(`Variables nest more than ${MAX_VARIABLE_DEPTH} deep.`, source);
    else {
      expanding.push(key);
      const template = make();
      expanding.pop();
      if (weight > MAX_TEXT_BYTES && expanding.length === 0) {
        at.error(`"${label}" expands to more than ${MAX_TEXT_BYTES / 2 ** 20} MB.`, source);
      }
      return template;
    }
    return [];
  }

  function variable(
    { name, source }: Mention,
    at: Place,
    style: Style,
    stageVariables?: Setting['variables'],
  ): Template | undefined {
    const inner = style === 'role' ? 'prose' : style;
    const staged = stageVariables && own(stageVariables, name);
    // Inside its own definition, a stage's variable means the pipeline's.
    if (staged && staged.text !== null && expanding.at(-1) !== `stage.${name}`) {
      const { text } = staged;
      return expand(`stage.${name}`, name, at, source, () => compile(text, staged.at, inner, stageVariables));
    }
    if (own(bound, name)) return own(bound, name);
    const written = own(variables.values, name);
    if (
      own(given, name) !== undefined ||
      written === null ||
      staged?.text === null ||
      (name === 'task' && written === undefined)
    ) {
      if (!namespace.used.has(name)) namespace.used.set(name, at);
      return [{ path: ['var', name] }];
    }
    if (written !== undefined)
      return expand(name, name, at, source, () =>
        compile(written, variables.at.in(name), inner, stageVariables && fillers),
      );
    return own(builtIn, name);
  }

  function runValue({ name, source, guarded }: Mention, at: Place, style: Style): Template | undefined {
    if (name === CORRECTIONS || name === FEEDBACK) reads.add(name);
    if (RUN_VALUES.includes(name)) return [{ path: name.split('.') }];
    const path = name.split('.');
    if (path[0] === 'item' && setting.seesItem) {
      const [fields, field] = [setting.itemFields, path[1]];
      if (fields && field && !guarded && !fields.includes(field))
        at.error(`No item has "${field}".${suggest(field, fields)}`, source);
      return [{ path }];
    }
    const [stageName = '', key, ...deeper] = path[0] === 'stages' && path.length > 2 ? path.slice(1) : path;
    const stage = stages.get(stageName);
    if (!stage || key === undefined) return undefined;
    const member = stage.type === 'pipeline' && stage.index < index && deeper[0] && `${qualified(stageName)}.${key}`;
    if (member) return includedValue(member, deeper, at, source);
    const keys = [...stage.outputs, ...COMMON_OUTPUTS];
    if (stage.outcomes && !keys.includes(key)) {
      // `{test.js}` in prose may well be a file's name, but that cannot be told from a mistake.
      const escape = style === 'prose' ? ` For the text itself, write {{"${source}"}}.` : '';
      at.error(
        `"${stageName}" has no output "${key}".${suggest(key, keys)}${nearest(key, keys) ? '' : escape}`,
        source,
      );
    } else if (!stage.sees(index)) {
      at.error(`"${stageName}" runs once for each item. From outside, read the "items" of its for_each.`, source);
    } else if (!guarded && !namespace.canPrecede(stage.index, index)) {
      at.error(`"${stageName}" has not run yet when this is read. Move it earlier, or route back from it.`, source);
    }
    return [{ path: ['stages', qualified(stageName), key, ...deeper] }];
  }

  /** An output of a stage inside an included pipeline, as in `{release.build.summary}`. */
  function includedValue(name: string, path: string[], at: Place, source: string): Template {
    const stage = compilation.found.stages.find((each) => each.name === name);
    const [key = '', keys] = [path[0], [...(stage?.outputs ?? []), ...COMMON_OUTPUTS]];
    const names = compilation.found.stages.map((each) => each.name).filter((each) => each.includes('.'));
    if (!stage) at.error(`"${name}" is not a stage.${suggest(name, names)}`, source);
    else if (!keys.includes(key)) at.error(`"${name}" has no output "${key}".${suggest(key, keys)}`, source);
    return [{ path: ['stages', name, ...path] }];
  }

  function unknown({ name, source, doubled, guarded }: Mention, at: Place, style: Style): Template | undefined {
    const plain = [...Object.keys({ task: '', ...everyVariable }), ...RUN_VALUES];
    const [first = '', ...rest] = name.replace(/^stages\./, '').split('.');
    const stage = rest.length > 0 ? nearest(first, stages.keys()) : undefined;
    const fits =
      stage !== undefined && [...COMMON_OUTPUTS, ...(stages.get(stage)?.outputs ?? [])].includes(rest[0] ?? '');
    const likely = nearest(name, plain) ?? (fits ? [stage, ...rest].join('.') : undefined);
    const isReference = name.startsWith('stages.') && doubled;
    if (guarded && doubled && !likely && !isReference) return style === 'role' ? undefined : [];
    if (style === 'role' ? !isReference : !likely && style === 'prose' && (!doubled || source.includes(' ')))
      return undefined;
    const fix = likely
      ? `Did you mean "${likely}"?`
      : `Declare it under "variables", or write {{"${source}"}} for the text itself.`;
    at.error(`"${name}" is not a variable or an output. ${fix}`, source);
    return [];
  }

  function block(name: string, at: Place, source: string): Template {
    const found = loadBlock(name, source, at, compilation);
    return found ? expand(`block:${name}`, name, at, source, () => compile(found.text, found.at, 'role', local)) : [];
  }

  const styled = (style: Style) => (text: string, at: Place) => {
    const template = compile(text, at, style, local);
    for (const [root, stage] of pathsIn([...template, ...stageDir])) if (root === 'stages' && stage) reads.add(stage);
    return template;
  };

  const scope: StageScope = {
    prose: styled('prose'),
    path: styled('path'),
    reference: (text, at) => scope.path(text.includes('{') ? text : `{{${text.trim()}}}`, at),
    role: styled('role'),
    input: (text, at, isOptional = false) => checkInput(text, at, isOptional, scope, compilation),
    isPromised: (written, path) =>
      scope
        .earlier()
        .some(({ mentions = [] }) =>
          mentions.some((text) => text?.includes(basename(path)) || text?.includes(written)),
        ),
    ownVariables(instead) {
      const inner = scopeFor({ ...namespace, builtIn: { ...namespace.builtIn, ...instead } }, index, setting);
      return Object.fromEntries(Object.entries(local).map(([name, { at }]) => [name, inner.prose(`{{${name}}}`, at)]));
    },
    stageDir,
    isOff,
    qualified,
    inside(name) {
      const { index: first = 0, last = 0 } = stages.get(name) ?? {};
      return [...stages.values()].filter((stage) => first < stage.index && stage.index <= last);
    },
    isVariable: (name) => own(everyVariable, name) !== undefined,
    known(template) {
      const isKnown = ([root, name = '']: string[]) =>
        root === 'place' || (root === 'var' && Object.hasOwn(given, name));
      return pathsIn(template).every(isKnown) ? render(template, { var: given, place }) : undefined;
    },
    earlier: () => [...stages.values()].filter((stage) => stage.index < index),
    stage(name, at) {
      const stage = stages.get(name);
      if (!stage) at.error(`"${name}" is not a stage.${suggest(name, stages.keys())}`);
      else if (stage.index >= index || !stage.sees(index) || !namespace.canPrecede(stage.index, index))
        at.error(`"${name}" does not come before this stage.`);
      return stage;
    },
    reads: () => [...reads],
  };
  return scope;
}
