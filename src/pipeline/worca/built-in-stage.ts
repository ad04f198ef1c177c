import { own } from '../../program/own.ts';
import { libraryPath } from '../../store/package.ts';
import { suggest } from '../../templates/suggest.ts';
import type { Written } from '../compilation.ts';
import { redirect } from '../yaml-file.ts';
import type { BuiltIn } from './built-ins.ts';
import type { Entry, FlowContext } from './context.ts';
import { agentSettings, declaredOutputs } from './custom-stage.ts';
import type { StageValue } from './library-flow.ts';

/** The built-in `pr` is this stage, and then the pull request. */
export const COMMIT_STAGE = 'pr-commit';
export const APPROVAL_STAGE = 'pr-approval';

/** A built-in stage, as the library's stage of that name with the flow's own wiring. `running` is all that runs. */
export function builtInStages(entry: Entry, builtIn: BuiltIn, running: Entry[], context: FlowContext): Written[] {
  if (!builtIn.agent && entry.hasOwnAgent)
    entry.agentAt.error(
      `The engine does the work of "${entry.name}". To have an agent do it, give the stage another name.`,
    );
  const routes = routesOf(entry, builtIn);
  if (entry.name === 'pr') return shipping(entry, running, context);
  const { value: written, at } = context.library.stage(entry.name);
  const has = (name: string) => running.some((each) => each.name === name);
  const { places, ...configured } = agentSettings(entry, context);

  function adapt({ stages, ...stage }: StageValue): StageValue {
    if (stages) {
      // With no coordinator there are no tasks, and one pass does it all.
      const kept =
        has('coordinate') || stages.length === 1
          ? stages
          : stages.slice(1).map((each) => ({ ...each, when: undefined }));
      return { ...stage, stages: kept.map(adapt) };
    }
    if (stage.agent === undefined) return stage;
    return {
      ...stage,
      ...configured,
      agent: entry.agent,
      task: String(stage.task).replace(`block:${builtIn.block}`, `block:${entry.prompt_block ?? builtIn.block}`),
      schema: entry.schema ?? libraryPath('schemas', String(stage.schema)),
      inputs: has('plan') || context.hasPlan ? stage.inputs : undefined,
    };
  }

  const outputs = written.agent === undefined ? undefined : declaredOutputs(entry);
  if (entry.outputs && !outputs)
    entry.at.in('outputs').key.error(`"${entry.name}" has no one result to pick outputs from.`);
  const value = {
    ...adapt(written),
    ...(typeof written.file === 'string' && { file: libraryPath('pipelines', written.file) }),
    ...(builtIn.isOptIn && { when: undefined }),
    ...(outputs && { outputs: outputs.value }),
    post: String(entry.post),
    on: entry.post ? undefined : routes,
  };
  const on = Object.entries(builtIn.triggers ?? {}).map(([trigger, outcome]) => [outcome, entry.at.in('on', trigger)]);
  const ours = {
    name: entry.at.in('name'),
    agent: entry.agentAt,
    on: redirect(entry.at.in('on'), Object.fromEntries(on)),
  };
  return [
    {
      value,
      at: redirect(at, {
        ...ours,
        ...places,
        ...(outputs && { outputs: outputs.at }),
        ...(entry.schema && { schema: entry.at.in('schema') }),
      }),
    },
  ];
}

/** A trigger that the flow leaves out goes on, and so is recorded as waived. */
function routesOf({ name, on, at }: Entry, { triggers = {} }: BuiltIn) {
  for (const [trigger, { goto }] of Object.entries(on)) {
    if (!Object.hasOwn(triggers, trigger))
      at.in('on', trigger).key.error(
        `"${trigger}" never fires in "${name}".${suggest(trigger, Object.keys(triggers))}`,
      );
    else if (triggers[trigger] === undefined && goto !== name)
      at.in('on', trigger, 'goto').error(
        `"${name}" takes all its tasks before it ends, so "${trigger}" cannot lead elsewhere.`,
      );
  }
  const routes = Object.entries(triggers).flatMap(([trigger, outcome]) =>
    outcome ? [[outcome, own(on, trigger) ?? 'next']] : [],
  );
  return Object.fromEntries(routes);
}

/** The commit rests on each built-in judge that can send the work back. If a later stage has changed files, those judge again. */
function shipping(entry: Entry, running: Entry[], { library, settings }: FlowContext): Written[] {
  const before = running.slice(0, running.indexOf(entry));
  const [commit, pr] = [library.stage(COMMIT_STAGE), library.stage('pr')];
  const loops = (name: string, trigger: string) =>
    before.some((each) => each.name === name && own(each.on, trigger)?.loop);
  const judges = [
    loops('test', 'test_failure') && 'test',
    loops('review', 'review_changes') && loops('review', 'restart_planning') && 'review',
  ];
  const gates = settings.milestones.pr_approval ? [APPROVAL_STAGE] : [];
  const requires = [...before.map(({ name }) => name).filter((name) => judges.includes(name)), ...gates];
  const first = before.findIndex(({ name }) => name === requires[0]);
  const skip =
    first < 0
      ? []
      : before
          .slice(first)
          .map(({ name }) => name)
          .filter((name) => !requires.includes(name));
  const stale = { goto: requires[0] ?? COMMIT_STAGE, loop: 'recommit', skip };
  const hasPlan = before.some(({ name }) => name === 'plan');
  return [
    ...gates.map((name) => ({
      value: { name, type: 'human_gate', prompt: 'Commit this, and open a pull request?' },
      at: entry.at,
    })),
    { ...commit, value: { ...commit.value, requires, on: { stale } } },
    ...(settings.stages.pr?.defer ? [] : [hasPlan ? pr : { ...pr, value: { ...pr.value, body: '{task}' } }]),
  ];
}
