import type { Condition } from '../program/specs.ts';
import { parseCondition } from '../templates/condition.ts';
import { holds } from '../templates/render.ts';
import { suggest } from '../templates/suggest.ts';
import type { StageScope } from './compilation.ts';
import type { Declared } from './declare.ts';
import type { Namespace } from './names.ts';
import type { Place } from './sources.ts';
import { decisionNode } from './steps.ts';

const STATUSES = ['passed', 'failed', 'skipped', 'waived'];

const NEVER: Condition = { value: ['available'], negated: true, equals: ['available'] };

const hasRun = (stage: string): Condition => ({
  value: [{ path: ['stages', stage, 'status'] }],
  negated: true,
  equals: ['skipped'],
});

/** Compiles a stage's `when` to the action that decides it. A stage that lacks what it needs is never run. */
export function compileWhen({ common, lack, at, generated }: Declared, scope: StageScope, namespace: Namespace) {
  const { compilation } = namespace;
  const written = (common.when ?? []).flatMap(
    (text, index) => compileCondition(text, at.in('when', index), scope, namespace) ?? [],
  );
  const isUnwanted = written.some((condition) => {
    const value = scope.known(condition.value);
    return value !== undefined && !holds({ ...condition, value: [value] }, {});
  });
  if (lack && !isUnwanted) compilation.found.notices.add(lack);
  const leaders = generated?.goesWith ? [scope.qualified(generated.goesWith)] : [];
  const all = [...written, ...leaders.map(hasRun), ...(lack ? [NEVER] : [])];
  const reads = [...scope.reads(), ...leaders];
  const when = all.length > 0 ? decisionNode(compilation, { kind: 'condition', all }, reads) : undefined;
  return { when, isOff: isUnwanted || lack !== undefined };
}

function compileCondition(
  text: string,
  at: Place,
  scope: StageScope,
  { stages, compilation }: Namespace,
): Condition | undefined {
  const parsed = parseCondition(text);
  if (!parsed || /\s(?:&&|\|\||and|or)\s.*[=!]=/.test(text) || /[^\p{L}\p{N}_.-]/u.test(parsed.name)) {
    at.error(
      'Write a condition as "stage.key == value" or "variable != value". For several, give a list: all must hold.',
    );
    return undefined;
  }
  const { name, negated, equals } = parsed;
  const near: Place = { ...at, error: (message) => at.error(message.replace(/, or write \{\{".*/, '.'), name) };
  const value = scope.path(`{${name}}`, near);

  // A value that can never come up would skip the stage for good, and say nothing.
  const [part] = value;
  const [root, qualified = '', key] = typeof part === 'object' && 'path' in part ? part.path : [];
  const stage = qualified.slice(compilation.prefix.length);
  const possible = key === 'status' ? STATUSES : key === 'outcome' ? stages.get(stage)?.outcomes : undefined;
  const [wanted = ''] = equals;
  if (/^\{\{?[\w.-]+\}\}?$/.test(wanted))
    at.error('The right-hand side is compared as it is written, and is not a template.', wanted);
  if (root === 'stages' && possible && wanted !== '' && !possible.includes(wanted)) {
    at.error(`The ${key} of "${stage}" is never "${wanted}".${suggest(wanted, possible)}`, wanted);
  }
  const alsoWaived = key === 'status' && wanted === 'skipped' && stages.get(stage)?.waiverIsSkip;
  return { value, negated, equals: alsoWaived ? [...equals, 'waived'] : equals };
}
