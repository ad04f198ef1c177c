import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { readOutputs } from '../src/agents/outputs.ts';
import { GatewalkError } from '../src/program/errors.ts';
import type { Standing, StepEnd } from '../src/program/record.ts';
import type { Script } from '../src/program/site.ts';
import type { CommandSpec } from '../src/program/specs.ts';
import type { Exit } from '../src/shim/protocol.ts';
import { conclusionOf, scriptJob, type Conclusion } from '../src/shim/script-job.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { readText } from '../src/store/read-text.ts';
import { envValueProblem } from '../src/templates/env-value.ts';
import { render } from '../src/templates/render.ts';
import { listPaths } from '../src/workspace/git.ts';
import { changesAgain, passedCheck } from '../src/workspace/passed-checks.ts';
import { cutShort, fault, launchOnce, type Work } from './process-step.ts';
import { stepEnvironment, type StepContext } from './step-context.ts';
import { watchFiles, type WatchedFiles } from './step-files.ts';
import { applyScope, settle, standingOf, voidIfChanged, type Draft } from './tree-rules.ts';

type CommandStep = StepContext<CommandSpec>;

const TIMINGS = /\d{1,2}:\d\d:\d\d|(?<![\d.])\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?)\b|(?<=duration(?:_ms)?:? )[\d.]+/gi;

/** A comment on top is the script's title. */
const firstLine = ({ script }: CommandSpec) =>
  /^# (.{1,200})/.exec(script)?.[1] ?? script.replace(/^#!.*/, '').trim().replace(/\n.*/s, ' …').slice(0, 200);

export const commandWork: Work<CommandSpec> = {
  label: ({ spec }) => firstLine(spec),
  async run(step, attend) {
    const files = await watchFiles(step.dir, Object.keys(step.spec.outputs).length > 0 ? [step.outputsFile] : []);
    const script = await scriptOf(step);
    const end = await launchOnce<Standing>(step, attend, {
      async plan() {
        const before = await standingOf(step);
        const earlier = await memoOf(step, before.tree)?.recall();
        if (!earlier) return before;
        const draft = draftOf(step.spec, { ...earlier, code: 0, how: 'has already passed on these files' }, {});
        return { end: { ending: await applyScope(step, {}, draft), before, tree: before.tree, reused: true } };
      },
      job: (_, dir) => scriptJob(script, dir, stepEnvironment(step), step.spec.timeouts),
      judge: (before, exit) => judge(step, before, exit, files),
    });
    return step.manifest.site.kind === 'worktree' ? { ...end, script: await step.store.put(script) } : end;
  },
};

/** Only a named check that is given nothing and hands nothing on depends on the tree alone. */
function memoOf({ spec, workspace }: CommandStep, tree: string | undefined) {
  const isPlain = spec.check && Object.keys({ ...spec.env, ...spec.envFiles, ...spec.outputs }).length === 0;
  return isPlain && workspace && tree ? passedCheck(workspace, spec.script, tree) : undefined;
}

async function scriptOf({ spec, values, cwd, dir, outputsFile }: CommandStep): Promise<Script> {
  const env: Record<string, string> = { GATEWALK_OUTPUTS: outputsFile };
  for (const [name, template] of Object.entries(spec.env)) {
    const value = render(template, values);
    const problem = envValueProblem(name, value);
    if (problem) throw new GatewalkError(problem);
    env[name] = value;
  }
  for (const [name, template] of Object.entries(spec.envFiles)) {
    env[name] = join(dir, `value-${name}`);
    await mkdir(dir, { recursive: true });
    await writeFileAtomic(env[name], render(template, values), { fsync: false });
  }
  return { text: spec.script, cwd, env };
}

async function judge(step: CommandStep, before: Standing, exit: Exit, files: WatchedFiles): Promise<StepEnd> {
  const { spec, store, outputsFile } = step;
  const settled = await settle(step, before);
  const stopped = (await voidIfChanged(step, settled)) ?? (await cutShort(store, exit));
  if (stopped) return { ...settled, ending: stopped };
  const conclusion = conclusionOf(exit, spec.timeouts);
  const { outputs, problem } = await readOutputs(outputsFile, Object.keys(spec.outputs), { ...files, read: readText });
  if (problem && conclusion.code === 0) return { ...settled, ending: await fault(store, 'unusable', problem) };
  const unsteady = settled.tree !== before.tree || undefined;
  const endless = conclusion.code === 0 && (await neverSettles(step, before.tree, settled.tree));
  if (endless) return { ...settled, ending: await fault(store, 'blocked', endless) };
  if (conclusion.code === 0 && !unsteady) await memoOf(step, before.tree)?.remember(conclusion);
  return { ...settled, ending: await applyScope(step, settled, { ...draftOf(spec, conclusion, outputs), unsteady }) };
}

/** Such a check can vouch for no commit, and each round in the hope of that would pay for the reviews again. */
async function neverSettles({ spec, workspace, context }: CommandStep, from?: string, to?: string) {
  if (!spec.check || !context.ships.commit || !workspace || !from || !to || from === to) return undefined;
  if (!(await changesAgain(workspace, spec.script, from, to))) return undefined;
  const paths = listPaths(await workspace.changes(from, to), 10);
  return `The check changes files each time that it runs, so it can vouch for no commit: ${paths}.\nIgnore them in .git/info/exclude, or in ${workspace.git.cwd}/.gitignore, and resume.`;
}

function draftOf(
  spec: CommandSpec,
  { code, how, output, stdout }: Conclusion,
  outputs: Record<string, unknown>,
): Draft {
  const summary = `\`${firstLine(spec)}\` ${how}.`;
  return {
    outcome: code === 0 ? 'pass' : 'fail',
    // Times and durations differ between two failures that are the same.
    signature: shortDigestOf([code, outputs, output.replace(TIMINGS, '')]),
    data: {
      summary,
      feedback: `${summary}\n\n${output}`.trim(),
      outputs: { ...outputs, stdout: stdout.replace(/(?:\r?\n)+$/, ''), exit_code: code },
    },
  };
}
