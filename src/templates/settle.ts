import { GatewalkError } from '../program/errors.ts';
import { own } from '../program/own.ts';
import type { Spec } from '../program/specs.ts';
import { render, type Values } from './render.ts';

/** Fills in what a spec leaves to the run: which of its agents, or its item's command. */
export function settleSpec<S extends Spec>(spec: S, values: Values): S {
  if (spec.kind === 'agent' && spec.choice) {
    const persona = own(spec.choice.cases, render(spec.choice.by, values).trim().toLowerCase());
    // What the chosen agent leaves unset must not show through from the default one.
    const unset = { skills: undefined, subagents: undefined, model: undefined, effort: undefined };
    return persona ? { ...spec, ...unset, ...persona } : spec;
  }
  if (spec.kind !== 'command' || !spec.scriptFrom) return spec;
  const script = render(spec.scriptFrom, values);
  if (script.trim() === '')
    throw new GatewalkError('The item has no command to run. Give the stage a "when" for that.');
  return { ...spec, script };
}
