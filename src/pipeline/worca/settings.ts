import * as z from 'zod';
import { isRecord } from '../../program/own.ts';
import { nearest } from '../../templates/suggest.ts';
import { fields, filled, flag, list, map, shortFor, text } from '../fields.ts';

/** Like `fields`, but a key that resembles none of these is one of the many that mean nothing here. */
const someFields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) =>
      isRecord(value)
        ? Object.fromEntries(Object.entries(value).filter(([key]) => nearest(key, Object.keys(shape))))
        : value,
    fields(shape),
  );

/** The shipped deny-lists hold unless the settings give their own. */
const section = (alwaysDisallowed: string[], defaultDenied: string[]) =>
  fields({
    always_disallowed: list(filled).default(alwaysDisallowed),
    default_denied: list(filled).default(defaultDenied),
    per_agent_allow: map(list(filled)).default({}),
  }).prefault({});

const dispatchSchema = fields({
  tools: section(['EnterPlanMode', 'EnterWorktree', 'TodoWrite'], []),
  skills: section(
    ['batch', 'loop', 'schedule', 'init', 'update-config', 'fewer-permission-prompts', 'hookify*', 'worca-*'],
    ['review', 'security-review', 'simplify', 'debug', 'claude-api'],
  ),
  subagents: section([], []),
});

const modelSchema = shortFor('id', someFields({ id: filled, env: map(z.unknown()).default({}) }));

/** What is read under `worca`. A value that goes on to a stage or a loop is checked there. */
export const settingsSchema = someFields({
  flow: z.unknown().optional(),
  loops: map(text.nullable()).default({}),
  agents: map(someFields({ model: text.optional(), effort: text.optional(), max_turns: text.optional() })).default({}),
  models: map(modelSchema).default({}),
  stages: map(someFields({ agent: filled.optional(), enabled: flag.optional(), defer: flag.optional() })).default({}),
  milestones: z
    .preprocess(
      (value) => (isRecord(value) ? { pr_approval: value.pr_approval } : value),
      fields({ pr_approval: flag.default(false) }),
    )
    .prefault({}),
  agent_overrides_dir: filled.default('.claude/agents'),
  budget: someFields({ max_cost_usd: text.optional() }).prefault({}),
  governance: someFields({ dispatch: dispatchSchema.prefault({}) }).prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;
