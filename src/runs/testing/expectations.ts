import type { TestCase } from '../../pipeline/test-file.ts';
import type { Place } from '../../pipeline/sources.ts';
import type { Played, Subject } from './case.ts';
import { notAStep, type Script } from './script.ts';

export interface Mismatch {
  at: Place;
  message: string;
  expected?: string;
  actual?: string;
}

/** `implement#2` is the second dispatch of `implement`. */
function splitTurn(key: string) {
  const [, name = key, turn] = /^(.*)#([1-9]\d*)$/.exec(key) ?? [];
  return { name, turn: turn === undefined ? undefined : Number(turn) };
}

export function checkExpectedNames({ expect, at: caseAt }: TestCase, { parts }: Subject) {
  const at = caseAt.in('expect');
  const names = [...parts.keys()];
  for (const key of ['path', 'waivers'] as const) {
    for (const [index, name] of (expect[key] ?? []).entries())
      if (!parts.has(name)) at.in(key, index).error(notAStep(name, names));
  }
  const agents = names.filter((name) => parts.get(name)?.kind === 'agent');
  for (const key of Object.keys(expect.prompts)) {
    const { name } = splitTurn(key);
    if (!agents.includes(name)) at.in('prompts', key).key.error(notAStep(name, agents));
  }
}

/** `script` is the case's own: what the whole file shares need not be used by every case. */
export function mismatchesOf({ expect, at: caseAt }: TestCase, script: Script, played: Played): Mismatch[] {
  if (played.unscripted) {
    const { name, needs } = played.unscripted;
    const message = `"${name}" has ${needs}, so it needs a reply. Add one under "stages".`;
    return [{ at: caseAt, message, actual: played.path.join(', ') }];
  }
  const at = caseAt.in('expect');
  const listed = (names: string[]) => names.join(', ') || 'none';
  const compare = (key: string, message: string, expected: string, actual: string) =>
    expected === actual ? [] : [{ at: at.in(key).key, message, expected, actual }];
  const why = played.result === 'waiting' ? `"${played.path.at(-1)}" has no answer.` : (played.reason ?? '');

  const prompts = Object.entries(expect.prompts).flatMap(([key, wanted]) => {
    const { name, turn } = splitTurn(key);
    const all = played.prompts.filter((prompt) => prompt.name === name).map(({ text }) => text);
    const texts = turn === undefined ? all : all.slice(turn - 1, turn);
    const message = texts.length > 0 ? `No prompt of "${key}" holds this text.` : `"${key}" was never dispatched.`;
    return wanted
      .filter((expected) => !texts.some((text) => text.includes(expected)))
      .map((expected) => ({ at: at.in('prompts', key).key, message, expected, actual: texts.at(-1) }));
  });
  const unused = [...script].flatMap(([name, plays]) => {
    const turns = played.turns.get(name) ?? 0;
    const message = `This is never used: "${name}" took ${turns} of its ${plays.length}. Remove it, or lead the run to it.`;
    return plays.slice(turns, turns + 1).map((play) => ({ at: play.at, message }));
  });
  return [
    ...compare('result', `The result differs. ${why}`.trim(), expect.result, played.result),
    ...compare('path', 'The path differs.', listed(expect.path ?? played.path), listed(played.path)),
    ...compare('waivers', 'The waivers differ.', listed(expect.waivers.toSorted()), listed(played.waivers.toSorted())),
    ...prompts,
    ...unused,
  ];
}
