import { own } from '../../program/own.ts';
import { libraryPath } from '../../store/package.ts';
import type { Sources } from '../sources.ts';
import { readYaml, type At } from '../yaml-file.ts';
import { BUILT_INS } from './built-ins.ts';
import type { Entry } from './context.ts';

/** A stage as the library's file has it. */
export interface StageValue {
  name: string;
  on?: Record<string, string | { goto: string; loop?: string; skip?: string[] }>;
  stages?: StageValue[];
  [key: string]: unknown;
}

export interface LibraryFlow {
  variables: Record<string, string | null>;
  loops: Record<string, unknown>;
  stage(name: string): { value: StageValue; at: At };
}

/** The library's `flow`, which is where the built-in stages are written. */
export function readLibraryFlow(sources: Sources): LibraryFlow {
  const yaml = readYaml(libraryPath('pipelines', 'flow.yaml'), sources);
  if (!yaml) throw new Error("The library's flow.yaml cannot be read");
  const { variables, loops, stages } = yaml.value as Omit<LibraryFlow, 'stage'> & { stages: StageValue[] };
  return {
    variables,
    loops,
    stage(name) {
      const index = stages.findIndex((stage) => stage.name === name);
      const value = stages[index];
      if (!value) throw new Error(`The library's flow has no stage "${name}"`);
      return { value, at: yaml.at.in('stages', index) };
    },
  };
}

/** The transitions that a built-in stage has in the default flow. */
export function defaultTransitions(name: string, library: LibraryFlow): Entry['on'] {
  const transitions = Object.entries(own(BUILT_INS, name)?.triggers ?? {}).flatMap(([trigger, outcome = '']) => {
    const route = own(library.stage(name).value.on ?? {}, outcome);
    return typeof route === 'object' ? [[trigger, route] as const] : [];
  });
  return Object.fromEntries(transitions);
}
