import { childId, loopOf } from '../../workflows/interpreter/sequence.ts';
import { own } from '../program/own.ts';
import { advances, type Node, type Program, type Route, type Stage } from '../program/program.ts';
import { namesIn, stagesAlong, type StepId } from '../program/state.ts';
import { containerOf, programOf } from './outline.ts';
import type { Session } from './session.ts';
import { openTimeline, type TimelineStep } from './timeline.ts';

/** What an answer does, as in "goes back to implement". */
export interface Consequence {
  choice: string;
  words: string;
  /** What it does instead, if it needs feedback and comes with none. */
  withoutFeedback?: string;
}

const RUN_EXITS = { next: 'goes on', end: 'ends the run', fail: 'fails the run' };
const INNER_EXITS = { next: 'goes on', end: 'ends this list of stages', fail: 'fails the stage' };

export async function consequencesAt(session: Session, id: string, gate: StepId) {
  const [program, steps] = await Promise.all([programOf(session, id), openTimeline(session, id)()]);
  return consequencesIn(program, gate, steps);
}

/** Of a gate that is a stage, or that a spent loop has opened. The engine's other gates say it in their question. */
export function consequencesIn(program: Program, gate: StepId, steps: TimelineStep[]): Consequence[] {
  const parent = gate.replace(/\/?[^/]*$/, '');
  const placeOf = (step: StepId) => locate(program.main, '', step) ?? locate(program.post, 'post#1', step);
  const itself = placeOf(gate);
  const { list, stage } = itself ?? placeOf(parent) ?? {};
  if (!list || !stage) return [];
  const describe = (choices: string[], routeOf: (choice: string) => Route) =>
    choices.map((choice) => {
      const { goto, reset, needsFeedback } = routeOf(choice);
      const exits = list === program.main ? RUN_EXITS : INNER_EXITS;
      const words = typeof goto === 'string' ? exits[goto] : jump(list.stages, stage, goto.stage);
      return {
        choice,
        words: reset ? `${words}, and sets the work aside` : words,
        withoutFeedback: needsFeedback ? exits.fail : undefined,
      };
    });

  if (itself && stage.node.kind === 'gate')
    return describe(
      stage.node.choices,
      (choice) => own(stage.on, choice) ?? { goto: advances(choice) ? 'next' : 'fail' },
    );
  const spent = own(stage.on, steps.find(({ id }) => id === parent)?.outcome ?? 'fail');
  if (list.kind !== 'sequence' || !spent?.loop || spent.loop !== namesIn(gate).at(-1)) return [];
  const loop = loopOf(list, spent.loop);
  const routes: Stage['on'] = { retry: spent, waive: { goto: 'next' }, ...loop.on };
  return describe(loop.gate.choices, (choice) => own(routes, choice) ?? { goto: 'fail' });
}

/** It names the stage that gets the feedback, and not one that only hands it on. */
function jump(stages: Stage[], from: Stage, to: string) {
  const place = stages.findIndex(({ name }) => name === to);
  const target = stages.slice(place).find(({ node }) => !('relays' in node && node.relays));
  return `goes ${place > stages.indexOf(from) ? 'on' : 'back'} to ${target?.name ?? to}`;
}

type Place = { list: NonNullable<ReturnType<typeof containerOf>>; stage: Stage };

function locate(node: Node, parent: StepId, step: StepId): Place | undefined {
  const list = containerOf(node);
  const names = stagesAlong(step);
  const depth = parent ? namesIn(parent).length : 0;
  const idOf = ({ name }: Stage) => childId(parent, name, 1);
  const stage = list?.stages.find((each) => namesIn(idOf(each)).at(-1) === names[depth]);
  if (!list || !stage) return undefined;
  return depth === names.length - 1 ? { list, stage } : locate(stage.node, idOf(stage), step);
}
