import * as z from 'zod';
import type { Sequence, Stage } from '../../program/program.ts';
import { listed, type Declaration } from '../compilation.ts';
import { count, fields, oneOf } from '../fields.ts';
import { loopsSchema } from '../loops.ts';
import type { At } from '../yaml-file.ts';
import { stageType } from './stage-type.ts';

const DEFAULT_CONCURRENCY = 8;
export const CONTAINER: Omit<Declaration, 'build'> = { outcomes: ['pass', 'fail'], outputs: [] };

export const onFailureSchema = oneOf(['fail_fast', 'wait_all']).default('fail_fast');

export function membersOf(stages: unknown[], at: At) {
  if (stages.length === 0) at.in('stages').key.error('This needs "stages", with at least one stage under it.');
  return { stages: listed(stages, at) };
}

export const group = stageType(
  { stages: z.array(z.unknown()).default([]), loops: loopsSchema.default({}) },
  (stage, { at, generated }) => ({
    ...CONTAINER,
    members: { stages: generated?.members ?? membersOf(stage.stages, at).stages, loops: stage.loops },
    build: (scope, [list]) =>
      list && { ...list, standsFor: generated?.standsFor && scope.qualified(generated.standsFor) },
  }),
);

const blockSchema = fields({
  stages: z.array(z.unknown()).default([]),
  concurrency: count(1, 256).default(DEFAULT_CONCURRENCY),
  on_failure: onFailureSchema,
});

export const parallel = stageType(
  { parallel: z.preprocess((value) => (Array.isArray(value) ? { stages: value } : (value ?? {})), blockSchema) },
  ({ parallel: block }, { at }) => ({
    ...CONTAINER,
    members: { ...membersOf(block.stages, at.in('parallel')), setting: { isConcurrent: true } },
    build: (_, lists) => ({
      kind: 'parallel',
      stages: lists.flatMap(asMember),
      concurrency: block.concurrency,
      failFast: block.on_failure === 'fail_fast',
    }),
  }),
);

/** Only a list follows routes, so a member that has any, or has companions, stays in a list of its own. */
function asMember(list: Sequence): Stage[] {
  const [first, second] = list.stages;
  if (!first || (!second && Object.keys(first.on).length === 0)) return list.stages;
  return [{ name: `${first.name}:list`, node: list, on: {}, internal: true }];
}
