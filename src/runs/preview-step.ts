import { resolve } from 'node:path';
import { composeBriefing, deliverablesOf } from '../agents/briefing.ts';
import { buildPrompt } from '../agents/prompt.ts';
import { outcomesOf } from '../agents/schema-shape.ts';
import type { Step } from '../program/program.ts';
import type { AgentSpec, Spec, Template } from '../program/specs.ts';
import { isFile, readText } from '../store/read-text.ts';
import type { Values } from '../templates/render.ts';
import type { MemoryStore } from './inspect.ts';
import { sketch } from './placeholders.ts';

/** What is known of a run before it starts. */
export interface Foresight {
  store: MemoryStore;
  values: Values;
  projectDir: string;
  /** Where its steps will work. */
  cwd: string;
}

export type StepPreview = { outcomes: string[] } & (
  | ({ type: 'agent'; role: string; prompt: string; others?: string } & Pick<
      AgentSpec,
      'agent' | 'runtime' | 'model' | 'effort' | 'tools' | 'readOnly' | 'roleSources'
    >)
  | { type: 'command'; check?: string; script: string; env: Record<string, string> }
  | { type: 'gate'; prompt: string; artifacts: string[]; headless?: string }
  | { type: 'commit'; message: string; requires: string[] }
  | { type: 'pr'; title: string; requires: string[] }
  | { type: 'handoff'; file: string }
  | { type: 'engine' }
);

/** `outcomes` holds those of the step's own making. Its routes name any that the engine adds. */
export async function previewStep(node: Step, foresight: Foresight): Promise<StepPreview> {
  const text = (template: Template) => sketch(template, foresight.values);
  const spec = foresight.store.get<Spec>(node.spec);
  const outcomes = ['pass'];
  if (node.kind === 'gate' && spec.kind === 'gate') {
    const { choices, headless } = node;
    return {
      type: 'gate',
      outcomes: choices,
      prompt: text(spec.prompt),
      artifacts: spec.artifacts.map(text),
      headless,
    };
  }
  if (spec.kind === 'agent') {
    const { agent, runtime, model, effort, tools, readOnly, verdicts, schema, roleSources, choice } = spec;
    const others = Object.entries(choice?.cases ?? {}).filter(([, other]) => other.agent !== agent);
    return {
      type: 'agent',
      outcomes: verdicts ? Object.keys(verdicts) : ((schema && outcomesOf(schema)) ?? outcomes),
      agent,
      runtime,
      model,
      effort,
      tools,
      readOnly,
      others:
        choice && others.length > 0
          ? `by ${text(choice.by)}: ${others.map(([value, other]) => `${other.agent} for ${value}`).join(', ')}`
          : undefined,
      role: text(spec.role),
      roleSources,
      prompt: await firstPrompt(spec, foresight),
    };
  }
  if (spec.kind === 'command') {
    const env = Object.entries({ ...spec.env, ...spec.envFiles }).map(([name, value]) => [name, text(value)]);
    const [check, script] = [spec.check, spec.scriptFrom ? text(spec.scriptFrom) : spec.script];
    return { type: 'command', outcomes: ['pass', 'fail'], check, script, env: Object.fromEntries(env) };
  }
  if (spec.kind === 'commit') return { type: 'commit', outcomes, message: text(spec.message), requires: spec.requires };
  if (spec.kind === 'pr')
    return { type: 'pr', outcomes, title: text(spec.title), requires: [...spec.commits.slice(-1), ...spec.requires] };
  return spec.kind === 'handoff' ? { type: 'handoff', outcomes, file: text(spec.file) } : { type: 'engine', outcomes };
}

async function firstPrompt(written: AgentSpec, { store, values, projectDir, cwd }: Foresight) {
  const filled = (template: Template) => [sketch(template, values)];
  const { task } = written;
  const spec: AgentSpec = {
    ...written,
    task: { text: 'text' in task ? filled(task.text) : [taskIn(sketch(task.file, values), projectDir)] },
    inputs: written.inputs.map(filled),
    output: written.output && filled(written.output),
    scope: written.scope?.map(filled),
    protect: written.protect.map(filled),
    sections: written.sections.map((section) => ({ ...section, path: section.path && filled(section.path) })),
  };
  const outputsFile = resolve(cwd, sketch(spec.outputsFile, values));
  const assignment = { spec, values, cwd, outputsFile, call: { notes: [], round: 1 } };
  const briefing = await composeBriefing(assignment, {
    get: async (digest) => store.get(digest),
    locate: (path) => path,
    read: readText,
    handOver: async (name) => name,
  });
  return buildPrompt(briefing, deliverablesOf(assignment));
}

/** An earlier stage may be the one to write the file. */
function taskIn(path: string, projectDir: string) {
  const file = resolve(projectDir, path);
  return isFile(file) ? readText(file) : `<the text of ${path}>`;
}
