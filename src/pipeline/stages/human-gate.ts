import type { Gate } from '../../program/program.ts';
import type { GateSpec } from '../../program/specs.ts';
import { suggest } from '../../templates/suggest.ts';
import type { Compilation } from '../compilation.ts';
import { filled, list, name, oneOf } from '../fields.ts';
import { ignoredShape, stageType, warnOfIgnored } from './stage-type.ts';

export function gateNode(
  compilation: Pick<Compilation, 'keep'>,
  spec: Omit<GateSpec, 'kind'>,
  gate: Omit<Gate, 'kind' | 'spec'>,
): Gate {
  return { kind: 'gate', spec: compilation.keep({ kind: 'gate', ...spec } satisfies GateSpec), ...gate };
}

const gateType = (forAgent?: true) =>
  stageType(
    {
      ...ignoredShape,
      on_reject: oneOf(['stop', 'retry']).default('stop'),
      prompt: filled.optional(),
      artifacts: list(filled).default([]),
      choices: list(name).default(['approve', 'reject']),
      headless: filled.optional(),
    },
    (stage, { name: stageName, at, previous }, compilation) => {
      const { choices } = stage;
      const headless = stage.headless ?? choices.find((choice) => choice === 'approve');
      warnOfIgnored(stage, at);
      if (stage.on_reject === 'retry' && !previous)
        at.in('on_reject').error('There is no stage before this one to retry.');
      if (choices.length === 0) at.in('choices').error('A gate needs at least one choice.');
      if (new Set(choices).size < choices.length) at.in('choices').error('A choice is listed twice.');
      if (headless !== undefined && !choices.includes(headless)) {
        at.in('headless').error(`"${headless}" is not one of the gate's choices.${suggest(headless, choices)}`);
      }
      if (headless === undefined && compilation.headless) {
        at.in('choices').error(
          'A headless run cannot answer this gate, which has no "approve". Add "headless: CHOICE".',
        );
      }
      return {
        outcomes: choices,
        outputs: [],
        mentions: [stage.prompt],
        headless,
        isGate: true,
        routes:
          stage.on_reject === 'retry' && previous ? { reject: { goto: previous, needs_feedback: true } } : undefined,
        build(scope) {
          const prompt =
            stage.prompt === undefined ? [`Go on past "${stageName}"?`] : scope.prose(stage.prompt, at.in('prompt'));
          const artifacts = stage.artifacts.map((path, index) => scope.path(path, at.in('artifacts', index)));
          return gateNode(compilation, { prompt, artifacts, forAgent }, { choices, headless, reads: scope.reads() });
        },
      };
    },
  );

export const humanGate = gateType();
export const agentGate = gateType(true);
