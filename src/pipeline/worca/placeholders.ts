import { own } from '../../program/own.ts';
import type { Template } from '../../program/specs.ts';
import type { Mention } from '../../templates/parse.ts';
import { nearest, suggest } from '../../templates/suggest.ts';
import type { Dialect } from '../compilation.ts';
import { COMMON_OUTPUTS } from '../names.ts';
import type { Place } from '../sources.ts';
import { BUILT_INS } from './built-ins.ts';
import type { Entry } from './context.ts';

const EQUIVALENTS: Record<string, string> = {
  work_request: 'task',
  title: 'task',
  run_id: 'run.id',
  plan_file_path: 'plan_file',
};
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

type Native = (name: string) => Template | undefined;

/** The engine runs the tests, so what a tester would have said comes from their exit code and output. */
function valueOf(name: string, native: Native): Template {
  const read = (path: string) => native(`stages.${path}`) ?? [];
  if (name === 'test.passed')
    return [
      { test: read('test.exit_code'), yes: ['false'], no: [{ test: read('test.outcome'), yes: ['true'], no: [] }] },
    ];
  return name === 'test.failures' ? [{ test: read('test.exit_code'), yes: read('test.feedback'), no: [] }] : read(name);
}

/** How a flow's agents and blocks read `{{…}}`. */
export function placeholders(entries: Entry[]): Pick<Dialect, 'resolve' | 'missingBlock'> {
  const stages = new Map(entries.map((entry) => [entry.name, entry]));

  /** What `stages.STAGE.OUTPUT` stands for. It is empty for a stage that does not run. */
  function outputOf({ name, source, guarded }: Mention, at: Place, native: Native): Template {
    const [, stageName = '', output, ...deeper] = name.split('.');
    const stage = stages.get(stageName);
    const builtIn = own(BUILT_INS, stageName);
    const declared = [
      ...Object.keys(stage?.outputs ?? builtIn?.outputs ?? {}),
      ...Object.values(builtIn?.aliases ?? {}),
    ];
    if (!output) at.error(`"${name}" names no output. Write stages.STAGE.OUTPUT.`, source);
    else if (!stage && !(builtIn && guarded))
      at.error(`"${stageName}" is not a stage of the flow.${suggest(stageName, stages.keys())}`, source);
    else if (!declared.includes(output)) {
      const fix = nearest(output, declared) ? suggest(output, declared) : ' Add it to that stage\'s "outputs".';
      at.error(`"${stageName}" declares no output "${output}".${fix}`, source);
    } else if (stage?.enabled) {
      const names =
        own(stage.outputs ?? {}, output) || !builtIn
          ? [`${stageName}.${outputName(output)}`]
          : (own(builtIn.outputs, output) ?? []);
      const usable = names.filter((each) => !each.startsWith('each-task') || stages.get('coordinate')?.enabled);
      return usable
        .map((each) => valueOf([each, ...deeper].join('.'), native))
        .reduceRight<Template>((no, yes) => (no.length > 0 ? [{ test: yes, yes, no }] : yes), []);
    }
    return [];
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
      if (isOutput || (alias && stages.has(alias.stage)))
        return outputOf(alias ? { ...mention, name: `stages.${alias.stage}.${alias.output}` } : mention, at, native);
      const value = /^(?!run\.).*\./.test(name) ? undefined : (native(name) ?? native(own(EQUIVALENTS, name) ?? name));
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
