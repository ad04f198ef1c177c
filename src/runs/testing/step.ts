import { join, resolve } from 'node:path';
import { composeBriefing, deliverablesOf } from '../../agents/briefing.ts';
import { readOutputs } from '../../agents/outputs.ts';
import { buildPrompt } from '../../agents/prompt.ts';
import { judgeReplies, type Accepted, type StepFiles } from '../../agents/replies.ts';
import type { Compiled } from '../../pipeline/compile.ts';
import type { Play } from '../../pipeline/test-file.ts';
import { outOfScopeTest, withStrays } from '../../guards/scope.ts';
import { GatewalkError } from '../../program/errors.ts';
import type { Ending, StepCall } from '../../program/messages.ts';
import { OUT_OF_SCOPE } from '../../program/program.ts';
import type { AgentSpec, CommandSpec, Spec, StepData, TreeRules } from '../../program/specs.ts';
import { readText } from '../../store/read-text.ts';
import { listItems } from '../../templates/items.ts';
import { globsOfRules, holds, placeValues, render, type Values } from '../../templates/render.ts';
import { settleSpec } from '../../templates/settle.ts';
import { runValues, type Lookup } from '../../templates/step-values.ts';
import type { MemoryStore } from '../inspect.ts';

type PlayOf<Kind> = Extract<Play, { kind: Kind }>;

/** Ends steps as they are scripted to. It reads the project's files, and what it writes stays in memory. */
export function createStandIn(compiled: Compiled, store: MemoryStore, cwd: string) {
  const { program, context, artifactDir } = compiled;
  const get: Lookup = async (digest) => store.get(digest);
  const place = placeValues({ ...compiled, projectDir: cwd, pipeline: program.name });
  const texts = new Map<string, string>();
  const prompts = new Map<string, string>();
  const read = (path: string) => texts.get(path) ?? readText(path);
  const outcome = (name: string, data: StepData) =>
    ({ kind: 'outcome', outcome: name, data: store.put(data) }) as const;

  /** The files of a step that has written these. */
  function written(files: [path: string | undefined, text: string | undefined][]): StepFiles {
    const own = files.flatMap(([path, text]) => (path && text ? [[resolve(cwd, path), text] as const] : []));
    for (const [path, text] of own) texts.set(path, text);
    return {
      isWritten: async (path) => own.some(([each]) => each === path),
      hasContent: async (path) => texts.has(path),
      read,
      save: async (path, text) => void texts.set(path, text),
      digest: async (path) => texts.get(path),
    };
  }

  function inScope(
    draft: Pick<Accepted, 'outcome' | 'data'> & Partial<Accepted>,
    changed: string[],
    rules: TreeRules,
    values: Values,
  ): Ending {
    const strays = changed.filter(outOfScopeTest(globsOfRules(rules, values)));
    if (strays.length > 0) return outcome(OUT_OF_SCOPE, withStrays(draft, strays));
    return { ...outcome(draft.outcome, draft.data), findings: draft.findings };
  }

  async function playAgent(spec: AgentSpec, call: StepCall, values: Values, play?: PlayOf<'agent'>): Promise<Ending> {
    const step = { spec, values, cwd, call, outputsFile: resolve(cwd, render(spec.outputsFile, values)) };
    const deliverables = deliverablesOf(step);
    const handOver = async (name: string) => join(artifactDir, name);
    const briefing = await composeBriefing(step, { get, locate: (path) => path, read, handOver });
    prompts.set(call.id, `${render(spec.role, values)}\n\n${buildPrompt(briefing, deliverables)}`);
    const { say = 'Done.', write = {}, output = say, outputs, result } = play ?? {};
    if (result !== undefined && !spec.schema) throw new GatewalkError('It has no schema, so it gives no "result".');
    if (say === 'fail' && !spec.verdicts)
      throw new GatewalkError('It has no verdicts, so saying "fail" would not fail it.');
    const files = written([
      [deliverables.output, output],
      ...Object.entries(write),
      [step.outputsFile, JSON.stringify(outputs)],
    ]);
    const reply = { message: say, result, toolCalls: Object.keys(write).length, deniedCalls: 0 };
    const judged = await judgeReplies(step, [reply], deliverables, files);
    if ('problems' in judged) throw new GatewalkError(judged.problems.join(' '));
    return inScope(judged, Object.keys(write), spec, values);
  }

  async function playCommand(spec: CommandSpec, values: Values, play?: PlayOf<'command'>): Promise<Ending> {
    const { code = 0, stdout = '', changes = [] } = play ?? {};
    const file = resolve(cwd, render(spec.outputsFile ?? [], values));
    const files = written([[file, JSON.stringify(play?.outputs)]]);
    const { outputs, problem } = await readOutputs(file, Object.keys(spec.outputs), files);
    if (problem && code === 0) throw new GatewalkError(problem);
    const summary = `The command exited with ${code}.`;
    const data = {
      summary,
      feedback: `${summary}\n\n${stdout}`.trim(),
      outputs: { ...outputs, stdout: stdout.replace(/\n+$/, ''), exit_code: code },
    };
    return inScope({ outcome: code === 0 ? 'pass' : 'fail', data }, changes, spec, values);
  }

  async function end(call: StepCall, play: Play | undefined): Promise<Ending> {
    if (play?.kind === 'gate') {
      const { choice, feedback } = play;
      return { ...outcome(choice, { summary: feedback, feedback, outputs: {} }), hasFeedback: feedback.trim() !== '' };
    }
    if (play?.kind === 'action')
      return outcome(play.outcome, { summary: play.say, feedback: play.say, outputs: play.outputs });
    const values = { var: context.variables, place, ...(await runValues(get, call)) };
    const spec = settleSpec(store.get<Spec>(call.node.spec), values);
    if (spec.kind === 'agent') return playAgent(spec, call, values, play?.kind === 'agent' ? play : undefined);
    if (spec.kind === 'command') return playCommand(spec, values, play?.kind === 'command' ? play : undefined);
    if (spec.kind === 'items') {
      const plan = listItems(spec, values);
      if ('problem' in plan) throw new GatewalkError(plan.problem);
      const items = plan.items.map(({ value, ...item }) => ({ ...item, data: store.put(value) }));
      return { kind: 'outcome', outcome: 'pass', items };
    }
    const isMet = spec.kind !== 'condition' || spec.all.every((condition) => holds(condition, values));
    return { kind: 'outcome', outcome: isMet ? 'pass' : 'skip' };
  }

  return {
    /** By step: an agent's role and prompt. */
    prompts: prompts as ReadonlyMap<string, string>,
    end: (call: StepCall, play: Play | undefined) =>
      end(call, play).catch((error: unknown): Ending => {
        if (!(error instanceof GatewalkError)) throw error;
        return { kind: 'fault', cause: 'unusable', detail: store.put(error.message) };
      }),
  };
}

/** What a step must give that no default could stand in for. */
export function needsOf(spec: Spec): string | undefined {
  if (spec.kind === 'agent' && (spec.verdicts || spec.schema)) return spec.verdicts ? 'verdicts' : 'a schema';
  if (spec.kind === 'review_report') return 'a verdict';
  const hasOutputs = (spec.kind === 'agent' || spec.kind === 'command') && Object.keys(spec.outputs).length > 0;
  return hasOutputs ? 'outputs' : undefined;
}
