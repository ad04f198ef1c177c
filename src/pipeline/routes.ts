import type * as z from 'zod';
import { own } from '../program/own.ts';
import { advances, type Route, type Stage } from '../program/program.ts';
import { nearest, suggest } from '../templates/suggest.ts';
import { fields, filled, flag, list, map, name, oneOf, shortFor } from './fields.ts';
import type { At } from './yaml-file.ts';

const KEYWORDS = ['next', 'end', 'fail'] as const;

const routeSchema = shortFor(
  'goto',
  fields({
    goto: filled,
    loop: name.optional(),
    skip: list(filled).optional(),
    renew: list(filled).optional(),
    reset: filled.optional(),
    needs_feedback: flag.optional(),
    conversation: oneOf(['continue', 'fresh']).optional(),
  }),
);

export const routesSchema = map(routeSchema);
export type WrittenRoutes = z.output<typeof routesSchema>;

/** What the routes of one list may name. */
export interface Landmarks {
  /** Each stage's place in the list. */
  stages: Map<string, { index: number; isAgent: boolean }>;
  /** Where each stage of the pipeline is, for those that are not in the list. */
  elsewhere: Map<string, string>;
  canReset: boolean;
  /** What comes before a stage's name in the program. */
  prefix: string;
  declaredLoops: string[];
  usedLoops: string[];
}

export function compileRoutes(written: WrittenRoutes, outcomes: string[] | undefined, at: At, marks: Landmarks) {
  const routes = Object.entries(written).flatMap(([given, route]) => {
    const outcome =
      (!outcomes?.includes(given) && outcomes?.find((each) => each.toLowerCase() === given.toLowerCase())) || given;
    if (outcomes && !outcomes.includes(outcome)) {
      at.in(outcome).key.error(`"${outcome}" is never the outcome here.${suggest(outcome, outcomes)}`);
    }
    const compiled = compileRoute(route, at.in(given), marks);
    return compiled ? [[outcome, compiled] as const] : [];
  });
  return Object.fromEntries(routes);
}

function compileRoute(route: WrittenRoutes[string], at: At, marks: Landmarks): Route | undefined {
  const { goto, loop, skip, renew, conversation } = route;
  const isStage = (stage: string, where: At, others: readonly string[] = []) => {
    if (marks.stages.has(stage)) return true;
    if (marks.elsewhere.has(stage))
      where.error(`"${stage}" is ${marks.elsewhere.get(stage)}, which this route cannot reach.`);
    else where.error(`"${stage}" is not a stage.${suggest(stage, [...marks.stages.keys(), ...others])}`);
    return false;
  };
  for (const [index, stage] of (skip ?? []).entries()) isStage(stage, at.in('skip', index));
  for (const [index, each] of (renew ?? []).entries()) {
    if (!marks.usedLoops.includes(each))
      at.in('renew', index).error(`"${each}" is not a loop.${suggest(each, marks.usedLoops)}`);
  }
  // An undeclared loop has the default limit, so a misspelt one would quietly get a second allowance.
  const meant = loop && !marks.declaredLoops.includes(loop) && nearest(loop, marks.declaredLoops);
  if (meant) at.in('loop').error(`"${loop}" is not a declared loop. Did you mean "${meant}"?`);

  const keyword = KEYWORDS.find((each) => each === (marks.stages.has(goto) ? goto : goto.toLowerCase()));
  if (keyword && marks.stages.has(goto))
    at.in('goto').error(`"${goto}" is both a stage and a keyword. Rename the stage.`);
  if (!keyword && !isStage(goto, at.in('goto'), KEYWORDS)) return undefined;
  const continueConversation = conversation === 'continue' || undefined;
  if (continueConversation && !marks.stages.get(goto)?.isAgent) {
    at.in('conversation').error(`Only an agent has a conversation to continue, and "${goto}" is not one.`);
  }
  const reset = /^(?:true|yes)$/i.test(route.reset ?? '')
    ? goto
    : /^(?:false|no)$/i.test(route.reset ?? '')
      ? undefined
      : route.reset;
  if (reset !== undefined) {
    if (!marks.canReset)
      at.in('reset').key.error(
        'Only a run with "workspace: worktree" can reset its files, and not beside other steps.',
      );
    else if (keyword) at.in('reset').key.error('A reset belongs to a jump to a stage.');
    else isStage(reset, at.in('reset'));
  }
  const qualified = (stage: string) => marks.prefix + stage;
  return {
    goto: keyword ?? { stage: qualified(goto) },
    loop,
    skip: skip?.map(qualified),
    renew,
    reset: reset && qualified(reset),
    continueConversation,
    needsFeedback: route.needs_feedback,
  };
}

/** A route, by the places in its list that it joins. */
export interface Jump {
  from: number;
  to: number;
  route: Route;
  /** Whether only a person can take it. */
  attended: boolean;
  at: At;
}

export function jumpsOf(
  on: Stage['on'],
  from: number,
  at: At,
  marks: Landmarks,
  attended: (outcome: string) => boolean,
) {
  return Object.entries(on).flatMap(([outcome, route]): Jump[] => {
    const { goto } = route;
    const to =
      goto === 'next'
        ? from + 1
        : typeof goto === 'string'
          ? undefined
          : marks.stages.get(goto.stage.slice(marks.prefix.length))?.index;
    return to === undefined ? [] : [{ from, to, route, attended: attended(outcome), at: at.in(outcome) }];
  });
}

/** Whether an outcome can take the run past its stage. */
export function leadsOnward(outcome: string, on: Stage['on'], index: number, marks: Landmarks) {
  const { goto = advances(outcome) ? 'next' : 'fail', skip = [] } = own(on, outcome) ?? {};
  const placeOf = (stage: string) => marks.stages.get(stage.slice(marks.prefix.length))?.index ?? 0;
  return typeof goto === 'string'
    ? goto !== 'fail'
    : placeOf(goto.stage) > index || skip.some((stage) => placeOf(stage) === index);
}

/** The stretches of the list that backward jumps can go round. */
export function cyclesOf(jumps: Jump[]): { first: number; last: number }[] {
  const cycles: { first: number; last: number }[] = [];
  for (const { from, to } of jumps.filter((jump) => jump.to <= jump.from).sort((a, b) => a.to - b.to)) {
    const open = cycles.at(-1);
    if (open && to <= open.last) open.last = Math.max(open.last, from);
    else cycles.push({ first: to, last: from });
  }
  return cycles;
}

/** What is wrong with each cycle that could go on for ever with nobody there. */
export function endlessCycles(all: Jump[]) {
  const problems: { at: At; message: string }[] = [];
  const jumps = all.filter(({ from, to, route, attended, at }) => {
    const isFree = to <= from && !attended && route.loop === undefined;
    if (isFree)
      problems.push({ at: at.in('goto'), message: 'A jump back needs a limit. Add "loop: NAME" to this route.' });
    return !attended && !isFree;
  });
  // A loop bounds its jumps unless the same cycle renews it. Remove the bounded ones until nothing changes.
  for (let left = jumps; ;) {
    const cycles = cyclesOf(left);
    const cycleOf = ({ from, to }: Jump) =>
      cycles.find(({ first, last }) => first <= Math.min(from, to) && Math.max(from, to) <= last);
    const renewers = left.filter((jump) => jump.route.renew && cycleOf(jump));
    const isRenewed = (jump: Jump) =>
      renewers.some((other) => other.route.renew?.includes(jump.route.loop ?? '') && cycleOf(other) === cycleOf(jump));
    const next = left.filter((jump) => jump.to > jump.from || isRenewed(jump));
    if (next.length < left.length) left = next;
    else {
      const endless = left.filter((jump) => jump.to <= jump.from).map(({ route }) => route.loop);
      for (const { route, at } of renewers) {
        const loop = route.renew?.find((each) => endless.includes(each));
        if (loop) problems.push({ at: at.in('renew'), message: `Renewing "${loop}" here lets it go round for ever.` });
      }
      return problems;
    }
  }
}

/** A stage that can only fail the run is a mistake in its verdicts or choices. */
export function checkPassable(outcomes: string[], routed: string[], at: At) {
  if (outcomes.some((outcome) => advances(outcome) || routed.includes(outcome))) return;
  at.error(
    `No outcome of this stage (${outcomes.join(', ')}) lets the run go on. Name one "pass", or route one under "on".`,
  );
}
