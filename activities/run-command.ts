import { writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { GatewalkError } from '../src/program/errors.ts';
import type { Ending, StepCall } from '../src/program/messages.ts';
import type { CommandSpec, StepData } from '../src/program/specs.ts';
import type { Launch } from '../src/shim/launcher.ts';
import { MAX_OUTPUT_BYTES, type Exit, type Job } from '../src/shim/protocol.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { once } from '../src/store/files.ts';
import { envValueProblem } from '../src/templates/env-value.ts';
import { render } from '../src/templates/render.ts';
import type { Dependencies } from './dependencies.ts';
import { duration, fault, runProcessStep, withoutTimings, type Attend, type StepEnd } from './process-step.ts';
import { stepEnvironment, type StepContext } from './step-context.ts';
import { readOutputs, watchFiles, type WatchedFiles } from './step-files.ts';

type CommandStep = StepContext<CommandSpec>;

/** As `timeout(1)` gives. */
const TIMED_OUT = 124;
/** A shell that dies of one of these was ended from outside. That is no verdict on the work. */
const OUTSIDE_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGHUP', 'SIGINT'];

const firstLine = ({ script }: CommandSpec) => script.trim().replace(/\n.*/s, ' …').slice(0, 200);

export const runCommand = (dependencies: Dependencies, call: StepCall) =>
  runProcessStep<CommandSpec>(dependencies, call, { label: ({ spec }) => firstLine(spec), run });

async function run(step: CommandStep, attend: Attend): Promise<StepEnd> {
  const files = await watchFiles(step.dir, Object.keys(step.spec.outputs).length > 0 ? [step.outputsFile] : []);
  for (let number = 1; ; number++) {
    const launch = await attend(number, (dir) => makeJob(step, dir));
    if (!launch) return { ending: await fault(step.store, 'interrupted', 'The command was stopped.') };
    const end = await once(join(launch.dir, 'end.json'), async () => {
      const [ending, tree] = await Promise.all([judge(step, launch, files), step.tree()]);
      return { ending, tree };
    });
    if (end.ending.kind === 'outcome' || launch.attempt >= step.call.attempt) return end;
  }
}

async function makeJob(step: CommandStep, dir: string): Promise<Job> {
  const { spec, values, cwd } = step;
  const env = { ...stepEnvironment(step), GATEWALK_OUTPUTS: step.outputsFile } as Record<string, string | undefined>;
  for (const [name, template] of Object.entries(spec.env)) {
    const value = render(template, values);
    const problem = envValueProblem(name, value);
    if (problem) throw new GatewalkError(problem);
    env[name] = value;
  }
  for (const [name, template] of Object.entries(spec.envFiles)) {
    env[name] = join(dir, `value-${name}`);
    await writeFile(env[name], render(template, values));
  }
  const script = join(dir, 'run.sh');
  await writeFile(script, spec.script);
  // Otherwise only the last line of a script would decide, and an earlier check could fail unseen.
  const stopAtFailure = spec.script.trim().includes('\n') ? ['-e'] : [];
  return { command: '/bin/sh', args: [...stopAtFailure, script], cwd, env, timeouts: spec.timeouts };
}

async function judge(
  { spec, store, outputsFile }: CommandStep,
  { exit }: Launch,
  files: WatchedFiles,
): Promise<Ending> {
  if (exit.reason === 'not_started') return fault(store, 'blocked', `The command could not start: ${exit.stderr}`);
  const killed = exit.reason === 'exited' && OUTSIDE_SIGNALS.includes(exit.signal ?? '');
  if (killed || exit.reason === 'stopped' || exit.reason === 'lost') {
    return fault(store, 'interrupted', `The command was ${killed ? `killed by ${exit.signal}` : 'cut off'}.`);
  }
  const { code, how } = conclusion(spec, exit);
  const { outputs, problem } = await readOutputs(outputsFile, Object.keys(spec.outputs), files);
  if (problem && code === 0) return fault(store, 'unusable', problem);
  const output = stripVTControlCharacters(exit.output).trimEnd();
  const summary = `\`${firstLine(spec)}\` ${how}.`;
  const data: StepData = {
    summary,
    feedback: `${summary}\n\n${output}`.trim(),
    outputs: { ...outputs, stdout: exit.stdout.replace(/(?:\r?\n)+$/, ''), exit_code: code },
  };
  const signature = shortDigestOf([code, outputs, withoutTimings(output)]);
  return { kind: 'outcome', outcome: code === 0 ? 'pass' : 'fail', data: await store.put(data), signature };
}

function conclusion({ timeouts }: CommandSpec, { reason, code, signal }: Exit) {
  const stopped = (why: string) => ({ code: TIMED_OUT, how: `was stopped ${why}` });
  if (reason === 'timeout') return stopped(`at its timeout of ${duration(timeouts.totalMs)}`);
  if (reason === 'idle') return stopped(`after ${duration(timeouts.idleMs ?? 0)} without output`);
  if (reason === 'too_much_output') return stopped(`after printing ${MAX_OUTPUT_BYTES / 2 ** 30} GB`);
  if (code !== null) return { code, how: `exited with ${code}` };
  return { code: 128 + (signal ? constants.signals[signal] : 0), how: `crashed with ${signal}` };
}
