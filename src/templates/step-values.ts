import type { StepCall } from '../program/messages.ts';
import type { Digest } from '../program/program.ts';
import type { StepData } from '../program/specs.ts';
import type { Note, Result, Results } from '../program/state.ts';

const CORRECTION_LENGTH = 3000;

/** Gives the value that a digest stands for. */
export type Lookup = <T>(digest: Digest) => Promise<T>;

/** What a step's templates can read of its run: results, the item, the round and people's feedback. */
export async function runValues(get: Lookup, { run, id, round, notes, scope }: StepCall) {
  async function stageValues({ outcome, status, data, items }: Result): Promise<object> {
    const { outputs, summary, feedback } = data ? await get<StepData>(data) : ({} as Partial<StepData>);
    const each = items?.map(async ({ item, results }) => ({
      item: await get(item),
      ...(await byStage(results, (name) => name.replace(/.*\./, ''))),
    }));
    return { summary, feedback, ...outputs, outcome, status, ...(each && { items: await Promise.all(each) }) };
  }
  async function byStage(results: Results, keyOf = (name: string) => name) {
    const entries = Object.entries(results).map(
      async ([name, result]) => [keyOf(name), await stageValues(result)] as const,
    );
    return Object.fromEntries(await Promise.all(entries));
  }
  const readAll = (all: Note[] = []) => Promise.all(all.map((note) => readNote(get, note)));
  const [feedback, corrections] = await Promise.all([readAll(scope.feedback), readAll(scope.corrections)]);
  return {
    stages: await byStage(scope.stages),
    run: {
      id: run,
      feedback: feedback.map(({ stage, text }) => `${stage}: ${text}`),
      corrections: corrections.map(
        ({ stage, outcome, text, fromPerson }) =>
          `${fromPerson ? 'A person, at ' : ''}${stage} (${outcome}): ${text.slice(-CORRECTION_LENGTH)}`,
      ),
      waivers: scope.waivers.map(({ step }) => step),
      item_dir: [...id.matchAll(/\[(\d+)\]/g)].map(([, number]) => `/item-${number}`).join(''),
    },
    iteration: round,
    trigger:
      (notes.find(({ fromPerson }) => !fromPerson) ?? notes.findLast(({ outcome }) => outcome === 'reject'))?.outcome ??
      '',
    item: scope.item && (await get(scope.item)),
  };
}

export async function readNote(get: Lookup, { step, outcome, data, fromPerson }: Note) {
  const { feedback, file } = await get<StepData>(data);
  return { stage: step.replace(/#\d+/g, ''), outcome, text: feedback, file, fromPerson };
}
