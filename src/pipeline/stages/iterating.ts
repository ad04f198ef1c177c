// What `pge`, `ge`, `loop` and `autoresearch` share: work and an evaluation, in rounds, as a group of plain stages.
import * as z from 'zod';
import { dispatchShape, modelShape, taskShape } from '../agent-keys.ts';
import type { Compilation, Declaration, Generated, StageSource, Written } from '../compilation.ts';
import { count, fields, filled, flag, text, wrote } from '../fields.ts';
import { loopsSchema } from '../loops.ts';
import { redirect, type At } from '../yaml-file.ts';
import { onFailSchema } from './stage-type.ts';

const VERDICTS = { pass: '### Overall: PASS', fail: '### Overall: FAIL' };
const ROUNDS_BEFORE_ASKING = 20;

/** For the first step of a round: it has findings or a rejection to act on, as it may even in iteration 1. */
export const SENT_BACK = 'trigger != ""';

export const roleShape = { agent: filled, ...dispatchShape };
export const role = fields(roleShape).optional();
export const iterations = count(1, 10_000);

export const iteratingShape = {
  ...taskShape,
  ...modelShape,
  inputs: dispatchShape.inputs,
  mcp_profile: dispatchShape.mcp_profile,
  outputs: z.record(text, text.nullable()).optional(),
  on_fail: onFailSchema,
  human_review: flag.default(false),
  evaluator: role,
};

type Role = z.output<z.ZodObject<typeof roleShape>>;
type Iterating = z.output<z.ZodObject<typeof iteratingShape>>;
type Phase = keyof Compilation['defaults']['phases'];

export interface Dispatch extends Omit<Generated, 'name'> {
  /** Its part of the step's name. */
  part: string;
  role: Role;
  at: At;
  phase?: Phase;
  /** After the stage's and the role's own. */
  inputs?: string[];
  /** More keys of the agent stage, and where the user wrote them. */
  keys?: Record<string, unknown>;
  from?: Record<string, At>;
}

export function requireKeys({ value, at }: StageSource, ...keys: string[]) {
  const missing = keys.filter((key) => !wrote(value, key));
  if (missing.length > 0) at.in('type').error(`This stage needs ${missing.map((key) => `"${key}"`).join(', ')}.`);
}

export function expander(stage: Iterating, { name, at }: StageSource, { defaults }: Compilation) {
  const named = (part: string) => `${name}:${part}`;

  function dispatch({ part, role: who, at: roleAt, phase, inputs = [], keys, from, ...generated }: Dispatch): Written {
    const ofPhase = phase && defaults.phases[phase];
    const allInputs = [...new Set([...stage.inputs, ...who.inputs, ...inputs])];
    const inputAt = (input: string) =>
      stage.inputs.includes(input)
        ? at.in('inputs', stage.inputs.indexOf(input))
        : roleAt.in('inputs', who.inputs.indexOf(input));
    const value = {
      agent: who.agent,
      operation: who.operation,
      allowed_tools: who.allowed_tools,
      mcp_profile: who.mcp_profile ?? stage.mcp_profile,
      runtime: who.runtime ?? stage.runtime ?? ofPhase?.runtime,
      model: who.model ?? stage.model ?? ofPhase?.model,
      effort: who.effort ?? stage.effort ?? ofPhase?.effort,
      task: stage.task,
      task_file: stage.task_file,
      inputs: allInputs,
      ...keys,
    };
    const places = {
      task: at.in('task'),
      task_file: at.in('task_file'),
      outputs: at.in('outputs'),
      inputs: redirect(roleAt, allInputs.map(inputAt)),
      ...from,
    };
    return { value, at: redirect(roleAt, places), generated: { name: named(part), ...generated } };
  }

  const plain = (part: string, value: object, more?: Partial<Generated>): Written => ({
    value,
    at: redirect(at.in('type'), {}),
    generated: { name: named(part), ...more },
  });

  /** `work` runs in each round, and `maker` is the part of it whose outputs are the stage's. Without `max`, it asks. */
  function declare(
    setup: Written[],
    work: Written[],
    evaluation: Pick<Dispatch, 'inputs' | 'sections'> & { role: Role },
    maker: string,
    max?: number,
  ): Declaration {
    const evaluator = dispatch({
      ...evaluation,
      part: 'evaluator',
      phase: 'evaluator',
      at: at.in('evaluator'),
      preface:
        'Judge the work that was done for the task below. Do not do the task yourself, and change nothing but your evaluation.',
      verdictInOutput: true,
      keys: {
        output: '{stage_dir}/evaluation-{iteration}.md',
        verdicts: VERDICTS,
        on: { fail: { goto: work[0]?.generated?.name, loop: 'iterations' } },
      },
    });
    const stages = [...work, evaluator].map((each) => ({
      ...each,
      generated: each.generated && { ...each.generated, maxRounds: max },
    }));
    const again = { goto: named('rounds'), needs_feedback: 'true' };
    const onFail = {
      stop: {},
      skip: { fail: 'end' },
      human_gate: { fail: { goto: named('rounds'), loop: 'escalation' } },
    };
    const limit = { max: String((max ?? ROUNDS_BEFORE_ASKING) - 1), exhausted: max === undefined ? 'ask' : 'fail' };
    const rounds = plain(
      'rounds',
      { type: 'group', loops: { iterations: limit }, on: onFail[stage.on_fail] },
      { standsFor: named(maker), members: stages },
    );
    const review = plain('review', {
      type: 'human_gate',
      prompt: `"${name}" has passed its evaluation. Is it good?`,
      on: { reject: again },
    });
    const escalation = {
      max: '0',
      prompt: `"${name}" has not passed. Approve to go on without it, or reject with feedback to try again.`,
      choices: ['approve', 'reject'],
      on: { approve: 'end', reject: again },
    };
    return {
      outcomes: ['pass', 'fail'],
      outputs: Object.keys(stage.outputs ?? {}),
      waiverIsSkip: true,
      members: {
        stages: [...setup, rounds, ...(stage.human_review ? [review] : [])],
        loops: loopsSchema.parse(stage.on_fail === 'human_gate' ? { escalation } : {}),
      },
      build: (scope, [list]) => list && { ...list, standsFor: scope.qualified(named('rounds')) },
    };
  }

  return { named, dispatch, plain, declare };
}
