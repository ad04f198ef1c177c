import * as z from 'zod';
import { own } from '../program/own.ts';
import { ESCALATION_CHOICES, OUT_OF_SCOPE, type Loop } from '../program/program.ts';
import type { Compilation, StageScope } from './compilation.ts';
import { count, fields, filled, list, map, name, NAME, oneOf } from './fields.ts';
import { compileRoutes, routesSchema, type Landmarks } from './routes.ts';
import { waitingShape } from './stages/human-gate.ts';
import { gateNode } from './steps.ts';
import type { At } from './yaml-file.ts';

const DEFAULT_ROUNDS = 5;
export const ON_FAIL_LOOP = 'on_fail';

/** The loops of the routes that stages have by default. With no rounds to spend, each goes straight to a person. */
const BUILT_IN: Record<string, object> = {
  [OUT_OF_SCOPE]: {
    max: '0',
    prompt: 'Accept the changes that are out of scope?',
    choices: ['accept', 'retry', 'abort'],
    on: { accept: 'next' },
  },
  [ON_FAIL_LOOP]: {
    max: '0',
    prompt: 'The pipeline failed. Go on without it?',
    choices: ['approve', 'reject'],
    on: { approve: 'next', reject: 'fail' },
  },
};

const loopSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { max: value } : (value ?? {})),
  fields({
    max: count(0, 10_000).default(DEFAULT_ROUNDS),
    exhausted: oneOf(['ask', 'fail', 'continue']).default('ask'),
    same: count(2, 10_000).optional(),
    prompt: filled.default('How should the run go on?'),
    choices: list(name).optional(),
    on: routesSchema.default({}),
    ...waitingShape,
  }),
);

export const loopsSchema = map(loopSchema, NAME);

export function compileLoop(
  loopName: string,
  declared: z.output<typeof loopsSchema>,
  { at, scope, marks, compilation }: { at: At; scope: StageScope; marks: Landmarks; compilation: Compilation },
): Loop {
  const { max, exhausted, same, prompt, on, ...rest } =
    own(declared, loopName) ?? loopSchema.parse(own(BUILT_IN, loopName) ?? {});
  const choices = rest.choices ?? [...new Set([...ESCALATION_CHOICES, ...Object.keys(on)])];
  if (choices.length === 0) at.in('choices').error('A gate needs at least one choice.');
  for (const [index, choice] of choices.entries()) {
    if (!ESCALATION_CHOICES.includes(choice) && !own(on, choice)) {
      at.in('choices', index).error(`"${choice}" needs a route under "on". Only retry, waive and abort are built in.`);
    }
  }
  if (exhausted !== 'ask' && (same || rest.choices || Object.keys(on).length > 0)) {
    at.in('exhausted').error('"same", "choices" and "on" belong to the gate, which only "exhausted: ask" opens.');
  }
  // A headless run answers "abort", and must never be led on by it.
  if (own(on, 'abort')) at.in('on', 'abort').key.error('"abort" always fails the run. Give this choice another name.');
  for (const [choice, route] of Object.entries(on)) {
    if (route.loop) at.in('on', choice, 'loop').error("A person's choice spends no round. Remove this.");
  }
  const spec = { prompt: scope.prose(prompt, at.in('prompt')), artifacts: [], isDirect: max === 0 };
  const timeout = rest.timeout === undefined ? undefined : { ms: rest.timeout, choice: 'abort' };
  const gate = gateNode(compilation, spec, {
    choices,
    headless: 'abort',
    timeout,
    remindMs: rest.remind,
    reads: scope.reads(),
  });
  return { max, same, exhausted, gate, on: compileRoutes(on, choices, at.in('on'), marks) };
}
