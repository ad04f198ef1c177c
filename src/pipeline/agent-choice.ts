import * as z from 'zod';
import { findAgent } from '../agents/agent-file.ts';
import { isRecord } from '../program/own.ts';
import { loadAgent } from './agent-files.ts';
import { grantsOf } from './agent-grants.ts';
import type { Compilation } from './compilation.ts';
import { fields, filled, list, map } from './fields.ts';
import { redirect, type At } from './yaml-file.ts';

const alternatives = list(filled).refine((names) => names.length > 0, 'Name at least one agent.');

/** A name, a list of which the first that exists is taken, or a choice by a value that only the run knows. */
export const agentChoiceSchema = z.preprocess(
  (value) => (isRecord(value) ? value : { default: value }),
  fields({ by: filled.optional(), cases: map(alternatives).default({}), default: alternatives }),
);

type Stage = Parameters<typeof grantsOf>[0] & { agent?: z.output<typeof agentChoiceSchema>; operation?: string };

/** Loads each agent that the stage may dispatch. They must agree on whether they write, as the stage is checked for that. */
export function castOf(stage: Stage, at: At, compilation: Compilation) {
  const { agent, operation } = stage;
  function load(names: string[], where: At) {
    const exists = (each: string) => findAgent(each, operation, compilation.agentFolders, compilation.projectDir)[0];
    const name = (names.length > 1 && names.find(exists)) || names.at(-1);
    const file =
      name === undefined ? undefined : loadAgent(name, operation, redirect(at, { agent: where }), compilation);
    return { name: name ?? '', file, ...grantsOf(stage, name ?? '', file, at, compilation) };
  }
  const usual = load(agent?.default ?? [], at.in('agent', 'default'));
  const cases = Object.entries(agent?.cases ?? {}).map(
    ([value, names]) => [value.toLowerCase(), load(names, at.in('agent', 'cases', value))] as const,
  );
  if (cases.length > 0 !== (agent?.by !== undefined))
    at.in('agent').error('A choice of agents needs both "by" and "cases".');
  const odd = cases.find(([, { file, readOnly }]) => file && usual.file && readOnly !== usual.readOnly)?.[1];
  if (odd) at.in('agent').error(`Only one of "${odd.name}" and "${usual.name}" can edit. Give the stage "read_only".`);
  return { usual, cases };
}

export type Actor = ReturnType<typeof castOf>['usual'];
