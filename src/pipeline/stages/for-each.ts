import * as z from 'zod';
import { ESCALATION_CHOICES, ITEM_STAGES, type Sequence } from '../../program/program.ts';
import type { ItemsSpec } from '../../program/specs.ts';
import { MAX_ITEMS, planItems } from '../../templates/items.ts';
import { valueAt } from '../../templates/render.ts';
import type { Compilation, StageScope } from '../compilation.ts';
import { count, wrote } from '../fields.ts';
import { loopsSchema } from '../loops.ts';
import { countOrVariable, knownCount } from '../known-count.ts';
import { actionNode, decisionNode, gateNode } from '../steps.ts';
import { setupStages } from '../worktree-stages.ts';
import type { At } from '../yaml-file.ts';
import { CONTAINER, membersOf, onFailureSchema } from './containers.ts';
import { stageType } from './stage-type.ts';

const DEFAULT_CONCURRENCY = 4;
const CONCURRENCY = count(1, 256);

const shape = {
  items: z
    .unknown()
    .optional()
    .describe(
      'A list, or a reference such as stages.plan.tasks. The stages run once for each entry, seen as {{item}}.',
    ),
  stages: z.array(z.unknown()).default([]),
  loops: loopsSchema.default({}),
  concurrency: countOrVariable(CONCURRENCY).default(DEFAULT_CONCURRENCY),
  on_failure: onFailureSchema,
};

export const forEach = stageType(shape, (stage, source, compilation) => {
  const { at, value, around } = source;
  if (!wrote(value, 'items'))
    at.in('type').error('This stage needs "items": a list, or a reference such as stages.plan.tasks.');
  return {
    ...CONTAINER,
    outputs: ['items'],
    members: {
      ...membersOf(stage.stages, at),
      loops: stage.loops,
      setting: {
        seesItem: true,
        itemFields: Array.isArray(stage.items)
          ? stage.items.flatMap((item) => (typeof item === 'object' ? Object.keys(item ?? {}) : []))
          : undefined,
        itemSource: typeof stage.items === 'string' ? stage.items : undefined,
        inItem: true,
        isConcurrent: stage.concurrency !== 1 || around.isConcurrent,
      },
    },
    cannotVouch(inside) {
      const writer = inside.find(({ type, access }) => type === 'agent' && access === 'writes');
      return (
        writer &&
        `each item of "${source.name}" is done before the next one's changes. Require a check that comes after it or, if "${writer.name}" changes nothing, make that read-only.`
      );
    },
    build(scope, [body]) {
      const concurrency =
        knownCount(stage.concurrency, CONCURRENCY, at.in('concurrency'), scope) ?? DEFAULT_CONCURRENCY;
      const inside = scope.inside(source.name);
      const writes = inside.some(({ access, savesInTree }) => access === 'writes' || access === 'ships' || savesInTree);
      const canSplit =
        compilation.workspace === 'worktree' &&
        concurrency > 1 &&
        !around.isConcurrent &&
        !inside.some(({ access }) => access === 'ships');
      const order = !writes ? 'any' : canSplit ? 'by_files' : 'one_by_one';
      const items = itemsOf(stage.items, at.in('items'), scope);
      if (!body || !items) return undefined;
      const lister = decisionNode(compilation, { kind: 'items', ...items, order }, scope.reads());
      const apart = order === 'by_files' ? apartFrom(body, scope.qualified(source.name), compilation) : undefined;
      return { kind: 'for_each', items: lister, body, apart, concurrency, failFast: stage.on_failure === 'fail_fast' };
    },
  };
});

function itemsOf(written: unknown, at: At, scope: StageScope): Pick<ItemsSpec, 'list' | 'from'> | undefined {
  if (typeof written === 'string') return { from: scope.reference(written, at) };
  if (!Array.isArray(written)) {
    if (written !== undefined)
      at.error(`Give a list of up to ${MAX_ITEMS} items, or a reference such as stages.plan.tasks.`);
    return undefined;
  }
  const ids = written.slice(0, MAX_ITEMS).map((item) => valueAt(item, ['id']));
  const twin = ids.findIndex((id, index) => id && ids.indexOf(id) < index);
  const planned = planItems(written, 'any');
  if (twin >= 0) at.in(twin, 'id').error('An earlier item has this id. Give each its own.');
  else if ('problem' in planned) at.error(planned.problem);
  return { list: written };
}

/** An item in a worktree of its own. If its work no longer fits the run's files, it starts again from those. */
function apartFrom(body: Sequence, name: string, compilation: Compilation): Sequence {
  const { open, work, merge } = ITEM_STAGES;
  const prompt = [`An item of "${name}" was done again, and still conflicts with the run's files.`];
  const gate = gateNode(
    compilation,
    { prompt, artifacts: [] },
    { choices: ESCALATION_CHOICES.filter((choice) => choice !== 'waive'), headless: 'abort', reads: [] },
  );
  return {
    kind: 'sequence',
    stages: [
      {
        name: open,
        node: { ...actionNode(compilation, { kind: 'open_item' }), exclusive: true, relays: true },
        on: {},
        internal: true,
      },
      ...setupStages(compilation),
      { name: work, node: body, on: {}, internal: true },
      {
        name: merge,
        node: { ...actionNode(compilation, { kind: 'merge_item' }, [open]), exclusive: true },
        on: { conflict: { goto: { stage: open }, loop: 'conflict' } },
        internal: true,
      },
    ],
    loops: { conflict: { max: 1, exhausted: 'ask', gate, on: {} } },
  };
}
