import { own } from '../../program/own.ts';
import type { Mention } from '../../templates/parse.ts';
import { nearest, suggest } from '../../templates/suggest.ts';
import type { Dialect } from '../compilation.ts';
import { COMMON_OUTPUTS } from '../names.ts';
import type { Place } from '../sources.ts';
import { BUILT_INS } from './built-ins.ts';
import type { Entry } from './context.ts';

const EQUIVALENTS: Record<string, string> = { work_request: 'task', title: 'task', run_id: 'run.id' };
/** worca's own prompts test these. Each is rightly false here. */
const FLAGS = /^(?:has_(?:guide|graphify|code_review_graph|design_notes|review_comments)|defer_pr|revise_pr)$/;
const SHARED_BLOCKS = ['graphify-reminder', 'graphify-orientation', 'crg-reminder'];

const ALIASES = Object.fromEntries(
  Object.entries(BUILT_INS).flatMap(([stage, { aliases = {} }]) =>
    Object.entries(aliases).map(([flat, output]) => [flat, { stage, output }]),
  ),
);

/** A flow may declare an output under a name that every stage of a pipeline already has. */
export const outputName = (name: string) => (COMMON_OUTPUTS.includes(name) ? `${name}__declared` : name);

/** How a flow's agents and blocks read `{{…}}`. */
export function placeholders(entries: Entry[]): Pick<Dialect, 'resolve' | 'missingBlock'> {
  const stages = new Map(entries.map((entry) => [entry.name, entry]));

  /** The pipeline's name for `stages.STAGE.OUTPUT`. It has none for a stage that does not run. */
  function outputOf({ name, source }: Mention, at: Place) {
    const [, stageName = '', output, ...deeper] = name.split('.');
    const stage = stages.get(stageName);
    const builtIn = own(BUILT_INS, stageName);
    const declared = [
      ...(stage?.outputs ? Object.keys(stage.outputs) : (builtIn?.outputs ?? [])),
      ...Object.values(builtIn?.aliases ?? {}),
    ];
    if (!output) at.error(`"${name}" names no output. Write stages.STAGE.OUTPUT.`, source);
    else if (!stage) at.error(`"${stageName}" is not a stage of the flow.${suggest(stageName, stages.keys())}`, source);
    else if (!declared.includes(output)) {
      const fix = nearest(output, declared) ? suggest(output, declared) : ' Add it to that stage\'s "outputs".';
      at.error(`"${stageName}" declares no output "${output}".${fix}`, source);
    } else if (stage.runs) return ['stages', stageName, outputName(output), ...deeper].join('.');
    return undefined;
  }

  function warnOfUnknown({ name, source, guarded }: Mention, at: Place) {
    if (source.includes('|') || (guarded && FLAGS.test(name))) return;
    const likely = nearest(name, [...Object.keys(EQUIVALENTS), 'iteration']);
    const fix = likely
      ? `Did you mean "${likely}"?`
      : name.includes('.')
        ? 'An output is written as stages.STAGE.OUTPUT.'
        : `Give it with --var ${name}=VALUE`;
    at.warn(`"${name}" has no value, so it is empty. ${fix}`, source);
  }

  return {
    resolve(mention, at, native) {
      const { name, source } = mention;
      const alias = own(ALIASES, name);
      const isOutput = name.startsWith('stages.');
      if (isOutput || (alias && stages.has(alias.stage))) {
        const output = outputOf(alias ? { ...mention, name: `stages.${alias.stage}.${alias.output}` } : mention, at);
        return (output === undefined ? undefined : native(output)) ?? [];
      }
      const value = name.includes('.') ? undefined : (native(name) ?? native(own(EQUIVALENTS, name) ?? name));
      // Such as `${{ secrets.TOKEN }}`, which is no placeholder to worca.
      if (value || source.startsWith('{{ ')) return value;
      if (!alias || !mention.guarded) warnOfUnknown(mention, at);
      return [];
    },
    missingBlock(name, source, at) {
      if (!SHARED_BLOCKS.includes(name))
        at.warn(`There is no ${name}.block.md in the agent folders, so this is empty.`, source);
    },
  };
}
