import { outcomesOf } from '../../agents/schema-shape.ts';
import { own } from '../../program/own.ts';
import { advances, CHECKS_FAILED, OUT_OF_SCOPE } from '../../program/program.ts';
import type { Digest, Node, Parallel, Program, Route, Sequence, Stage } from '../../program/program.ts';
import type { Spec } from '../../program/specs.ts';
import { namesIn } from '../../program/state.ts';
import type { RunStore } from '../../store/store.ts';
import type { PastStep } from './record.ts';
import type { CheckpointKind } from './types.ts';

const MAX_REMEMBERED_SPECS = 10_000;
/** What lets work go on at the engine's own gates, which need no route for it. */
const ONWARD_CHOICES = ['waive', 'continue'];

/** What a step's outcome meant. */
export interface Role {
  /** Whether it is a round of its stage, and not a reset before it or a gate after it. */
  isRound: boolean;
  stopped: boolean;
  checkpoint?: { name: string; kind: CheckpointKind };
}

interface Place {
  stage: Stage;
  list: Sequence | Parallel;
}

/** Whether each spec gives verdicts. The runs of a pipeline share their specs, so each is read once. */
export type Judges = Map<Digest, CheckpointKind | undefined>;

function placesIn(node: Node): Place[] {
  if (node.kind === 'for_each') return placesIn(node.apart ?? node.body);
  if (node.kind !== 'sequence' && node.kind !== 'parallel') return [];
  return node.stages.flatMap((stage) => [{ stage, list: node }, ...placesIn(stage.node)]);
}

function judgeIn(spec: Spec): CheckpointKind | undefined {
  if (spec.kind !== 'agent') return spec.kind === 'review_report' ? 'report' : undefined;
  const decides = spec.verdicts ?? (spec.schema && outcomesOf(spec.schema));
  return decides && (spec.readOnly || spec.verdictInOutput) ? 'reviewer' : undefined;
}

/** A step's id leaves out the part of its stage's name that the path already says. */
const standsFor = (part: string | undefined, stage: string) =>
  stage === part || stage.endsWith(`:${part}`) || stage.endsWith(`.${part}`);

function stopsAtGate(choice: string, route: Route | undefined, place: Place | undefined) {
  if (choice === 'reject' || route?.goto === 'fail') return true;
  if (!route || !place) return !advances(choice) && !ONWARD_CHOICES.includes(choice);
  const { goto } = route;
  const { stages } = place.list;
  return typeof goto !== 'string' && stages.findIndex(({ name }) => name === goto.stage) <= stages.indexOf(place.stage);
}

/** Tells what a run's steps were, from the program that each ran under. */
export function openRoles(store: RunStore, judges: Judges) {
  const programs = new Map<Digest, Map<string, Place>>();

  async function placeOf({ program, stage }: PastStep) {
    if (!programs.has(program)) {
      const { main, post } = await store.get<Program>(program);
      programs.set(program, new Map([main, post].flatMap(placesIn).map((place) => [place.stage.name, place])));
    }
    return programs.get(program)?.get(stage);
  }

  async function judgeAt(spec: Digest) {
    if (judges.has(spec)) return judges.get(spec);
    const kind = judgeIn(await store.get<Spec>(spec));
    if (judges.size >= MAX_REMEMBERED_SPECS) judges.clear();
    judges.set(spec, kind);
    return kind;
  }

  return async (step: PastStep, outcome: string): Promise<Role> => {
    const { id, stage: name, kind } = step;
    const place = await placeOf(step);
    const names = namesIn(id);
    const last = names.at(-1) ?? '';
    const loops = place?.list.kind === 'sequence' && standsFor(names.at(-2), name) ? place.list.loops : {};
    const loop = kind === 'gate' ? own(loops, last) : undefined;
    const node = place?.stage.node;
    const isRound = node?.kind === kind && !loop && standsFor(last, name);

    if (kind === 'gate') {
      const stopped = stopsAtGate(outcome, own((isRound ? place?.stage : loop)?.on ?? {}, outcome), place);
      const escalation = { name: id.startsWith('run/budget#') ? name : `${name}/${last}`, kind: 'escalation' } as const;
      return { isRound, stopped, checkpoint: isRound ? { name, kind } : escalation };
    }
    const stopped = !advances(outcome);
    // These two are the engine's word on a step, and not the step's on the work.
    if (!isRound || !('spec' in node) || [OUT_OF_SCOPE, CHECKS_FAILED].includes(outcome)) return { isRound, stopped };
    const judge = kind === 'command' ? (place?.stage.internal ? undefined : 'check') : await judgeAt(node.spec);
    return { isRound, stopped, checkpoint: judge && { name, kind: judge } };
  };
}
