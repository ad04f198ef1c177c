import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { buildPrompt, buildReminder, GO_ON, STARTED_BEFORE, type Deliverables } from '../src/agents/prompt.ts';
import { cliNamed, runtimeNamed } from '../src/agents/runtimes/index.ts';
import type { Guards } from '../src/program/guards.ts';
import type { Job } from '../src/shim/protocol.ts';
import { render } from '../src/templates/render.ts';
import { briefingOf, notesDir, type AgentStep } from './agent-brief.ts';
import type { Thread } from './agent-thread.ts';
import { playerOf, stepEnvironment } from './step-context.ts';

/** An agent that cannot edit is not held up by checks that it could not put right. */
export function guardsOf({ spec, context: { guards } }: AgentStep): Guards {
  return {
    ...guards,
    skills: spec.skills,
    subagents: spec.subagents,
    beforeFinish: spec.readOnly ? [] : guards.beforeFinish,
  };
}

const working = new Set<string>();

/** A launch checks this too, but a fleet's worker is on another machine. */
async function requireRuntime({ spec, context, env }: AgentStep) {
  const key = [spec.runtime, env.PATH, context.permissionMode].join();
  if (context.scenario || working.has(key)) return;
  const problem = await cliNamed(spec.runtime).unavailable(env, context);
  if (problem) throw new Error(problem);
  working.add(key);
}

/** The agent's next process: the task, a reminder of what it left out, or a word to go on. */
export async function agentJob(
  step: AgentStep,
  thread: Thread,
  deliverables: Deliverables,
  spentUsd: number,
  dir: string,
): Promise<Job> {
  const { spec, context, call, cwd, manifest, workspace } = step;
  await requireRuntime(step);
  const briefing = await briefingOf(step, thread.taskByFile ?? false);
  const whole = () => [buildPrompt(briefing, deliverables), ...(thread.touched ? [STARTED_BEFORE] : [])].join('\n\n');
  const next = () => (thread.problems ? buildReminder(thread.problems, deliverables) : GO_ON);
  const prompt = thread.conversation && thread.briefed ? next() : whole();
  const named = [
    ...briefing.inputs,
    ...[...(briefing.sections ?? []), ...briefing.notes].flatMap(({ path }) => path ?? []),
  ];
  await writeFile(join(dir, 'prompt.md'), prompt);
  const { settingsFile, grant, ...job } = await runtimeNamed(playerOf(spec, context)).job({
    spec,
    context,
    stage: call.stage,
    round: call.round,
    role: render(spec.role, step.values),
    prompt,
    conversation: thread.conversation?.id,
    writable: {
      output: deliverables.savedForIt ? undefined : deliverables.output,
      outputs: deliverables.outputs?.path,
    },
    readable: [manifest.artifactDir, notesDir(step), ...named.map((path) => resolve(cwd, path))],
    maxUsd: call.maxUsd === undefined ? undefined : call.maxUsd - spentUsd,
    cwd,
    env: stepEnvironment(step),
    dir,
  });
  return {
    ...job,
    cwd,
    timeouts: { ...spec.timeouts, totalMs: spec.timeouts.totalMs - thread.elapsedMs },
    guarding: {
      guards: { ...guardsOf(step), grant },
      roots: [...new Set([cwd, manifest.projectDir])],
      workspace: workspace && {
        run: workspace.run,
        repository: workspace.repository,
        privateDir: workspace.privateDir,
      },
      settingsFile,
    },
  };
}
