import { OUT_OF_SCOPE } from '../program/program.ts';
import type { TreeRules } from '../program/specs.ts';
import type { Compilation, StageScope, StageSource } from './compilation.ts';
import { filled, flag, list } from './fields.ts';

export const treeRulesShape = {
  read_only: flag.optional(),
  scope: list(filled).optional(),
  protect: list(filled).default([]),
};

/** What a stage that runs a process may change. */
export function treeRules(
  stage: { scope?: string[]; protect: string[]; read_only?: boolean },
  readOnly: boolean,
  { name, at }: StageSource,
  compilation: Compilation,
) {
  const { protect: shared } = compilation.defaults;
  if (readOnly && stage.scope) at.in('scope').key.error('A read-only stage may change nothing, so it has no scope.');
  const isLimited = !readOnly && (stage.scope !== undefined || stage.protect.length + shared.length > 0);
  // Unless the pipeline says otherwise, a person is asked about changes that are out of scope.
  const routes = isLimited && name ? { [OUT_OF_SCOPE]: { goto: name, loop: OUT_OF_SCOPE } } : undefined;
  const extra = isLimited ? [OUT_OF_SCOPE] : [];
  return {
    declared: {
      access: readOnly ? ('reads' as const) : ('writes' as const),
      isScoped: stage.scope !== undefined,
      isLimited: isLimited || stage.read_only === true,
      routes,
    },
    outcomes: extra,
    outputs: extra,
    /** Its last result says what it has left out of scope. */
    reads: isLimited ? [compilation.prefix + name] : [],
    build: (scope: StageScope): TreeRules => ({
      readOnly,
      scope: stage.scope?.map((glob, index) => scope.path(glob, at.in('scope', index))),
      protect: isLimited
        ? [
            ...shared.map((glob) => scope.path(glob, at.in('name'))),
            ...stage.protect.map((glob, index) => scope.path(glob, at.in('protect', index))),
          ]
        : [],
    }),
  };
}
