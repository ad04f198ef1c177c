import { loopOf } from '../../../workflows/interpreter/sequence.ts';
import { entriesOf } from '../../pipeline/scenario.ts';
import { readPlay, type Part, type Play } from '../../pipeline/test-file.ts';
import type { At } from '../../pipeline/yaml-file.ts';
import type { StepCall } from '../../program/messages.ts';
import { SETUP_STAGE, type Gate, type Node, type Program, type Stage } from '../../program/program.ts';
import type { Spec } from '../../program/specs.ts';
import { suggest } from '../../templates/suggest.ts';
import type { MemoryStore } from '../inspect.ts';

/** Each step's plays, in the order of its turns. */
export type Script = Map<string, { play: Play; at: At }[]>;

const ACTION_OUTCOMES: Partial<Record<Spec['kind'], [string, ...string[]]>> = {
  commit: ['pass', 'stale', 'fail', 'empty'],
  pr: ['pass', 'stale', 'fail'],
  handoff: ['pass', 'fail'],
  read_plan: ['pass', 'fail'],
  read_changes: ['pass', 'fail'],
  merge_findings: ['pass'],
  confirm_fix: ['pass', 'fail', 'unconfirmed'],
  review_report: ['approve', 'request_changes', 'block'],
};

const gatePart = ({ choices: [first = '', ...rest] }: Gate): Part => ({ kind: 'gate', outcomes: [first, ...rest] });

/** The steps that a case can script, by the names that it knows them by. The engine's own always pass. */
export function partsOf({ main, post }: Program, store: MemoryStore): Map<string, Part> {
  function inStage({ name, node }: Stage): [string, Part][] {
    if (node.kind === 'gate') return [[name, gatePart(node)]];
    if (node.kind === 'agent' || node.kind === 'command')
      return name === SETUP_STAGE ? [] : [[name, { kind: node.kind }]];
    if (node.kind !== 'action') return inside(node);
    const outcomes = ACTION_OUTCOMES[store.get<Spec>(node.spec).kind];
    return outcomes ? [[name, { kind: 'action', outcomes }]] : [];
  }
  function inside(node: Node): [string, Part][] {
    if (node.kind === 'for_each') return inside(node.body);
    if (node.kind !== 'sequence') return node.kind === 'parallel' ? node.stages.flatMap(inStage) : [];
    const loopGates = node.stages.flatMap(({ name, on }) =>
      Object.values(on).flatMap(({ loop }): [string, Part][] =>
        loop && loopOf(node, loop).exhausted === 'ask' ? [[`${name}/${loop}`, gatePart(loopOf(node, loop).gate)]] : [],
      ),
    );
    return [...node.stages.flatMap(inStage), ...loopGates];
  }
  return new Map([main, post].flatMap(inside));
}

/** The gate of a spent loop is `stage/loop`. */
export const partName = ({ id, stage, reason }: StepCall) =>
  reason ? `${stage}/${id.replace(/.*\/|#\d+$/g, '')}` : stage;

export function notAStep(name: string, known: string[]) {
  const inside = known.filter((each) => [':', '.'].some((mark) => each.startsWith(name + mark)));
  const fix = inside.length > 0 ? ` Name one inside it: ${inside.join(', ')}.` : suggest(name, known);
  return `"${name}" is not a step that can be named here.${fix}`;
}

export function readScript(
  { stages, at }: { stages: Record<string, unknown>; at: At },
  parts: Map<string, Part>,
): Script {
  const script: Script = new Map();
  for (const [name, written] of Object.entries(stages)) {
    const part = parts.get(name);
    if (!part) at.in('stages', name).key.error(notAStep(name, [...parts.keys()]));
    const plays = entriesOf(written, at.in('stages', name)).flatMap((entry) => {
      const play = part && readPlay(part, entry.value, entry.at);
      return play ? { play, at: entry.at } : [];
    });
    script.set(name, plays);
  }
  return script;
}
