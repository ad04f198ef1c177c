import * as z from 'zod';
import type { Sequence, Stage } from '../../program/program.ts';
import type { Declaration } from '../compilation.ts';
import { count, fields, oneOf } from '../fields.ts';
import { loopsSchema } from '../loops.ts';
import type { At } from '../yaml-file.ts';
import { stageType } from './stage-type.ts';

const DEFAULT_CONCURRENCY = 8;
const CONTAINER: Omit<Declaration, 'build'> = { outcomes: ['pass', 'fail'], outputs: [], mentions: [] };

function membersOf(stages: unknown[], at: At) {
  if (stages.length === 0) at.in('stages').key.error('This needs "stages", with at least one stage under it.');
  return { stages, at };
}

export const group = stageType(
  { stages: z.array(z.unknown()).default([]), loops: loopsSchema.default({}) },
  (stage, { at }) => ({
    ...CONTAINER,
    members: { ...membersOf(stage.stages, at), loops: stage.loops },
    build: (_, [list]) => list,
  }),
);

const blockSchema = fields({
  stages: z.array(z.unknown()).default([]),
  concurrency: count(1, 256).default(DEFAULT_CONCURRENCY),
  on_failure: oneOf(['fail_fast', 'wait_all']).default('fail_fast'),
});

export const parallel = stageType(
  { parallel: z.preprocess((value) => (Array.isArray(value) ? { stages: value } : (value ?? {})), blockSchema) },
  ({ parallel: block }, { at }) => ({
    ...CONTAINER,
    members: membersOf(block.stages, at.in('parallel')),
    build: (_, lists) => ({
      kind: 'parallel',
      stages: lists.flatMap(asMember),
      concurrency: block.concurrency,
      failFast: block.on_failure === 'fail_fast',
    }),
  }),
);

/** Only a list follows routes, so a member that has any stays in its list of one. */
function asMember(list: Sequence): Stage[] {
  return list.stages.map((stage) =>
    Object.keys(stage.on).length === 0 ? stage : { name: `${stage.name}:routes`, node: list, on: {}, internal: true },
  );
}
