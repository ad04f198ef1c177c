import type { Gate } from '../../program/program.ts';
import { suggest } from '../../templates/suggest.ts';
import { gateNode } from '../steps.ts';
import type { At } from '../yaml-file.ts';
import { duration, filled, list, name, oneOf } from '../fields.ts';
import { ignoredShape, stageType, warnOfIgnored } from './stage-type.ts';

export const waitingShape = {
  remind: duration.refine((ms) => ms >= 1000, 'Write a second or more.').optional(),
  timeout: duration.optional(),
};

function timeoutOf(stage: { timeout?: number; on_timeout?: string; choices: string[] }, at: At): Gate['timeout'] {
  const { timeout: ms, on_timeout: choice = 'reject', choices } = stage;
  if (ms === undefined && stage.on_timeout) at.in('on_timeout').key.error('This needs a "timeout".');
  if (ms === undefined) return undefined;
  if (!choices.includes(choice))
    at.in(stage.on_timeout ? 'on_timeout' : 'timeout').error(
      `"on_timeout" must be one of the gate's choices.${suggest(choice, choices)}`,
    );
  return { ms, choice };
}

const gateType = (forAgent?: true) =>
  stageType(
    {
      ...ignoredShape,
      on_reject: oneOf(['stop', 'retry'])
        .default('stop')
        .describe('"retry" sends a rejection with feedback back to the stage before. Default: stop.'),
      prompt: filled.optional().describe('The question, as a template.'),
      artifacts: list(filled).default([]).describe('Paths to point the person to.'),
      choices: list(name)
        .default(['approve', 'reject'])
        .describe('The answers, each of which is an outcome. Default: approve and reject.'),
      headless: filled.optional().describe('The choice that --headless gives. Default: approve.'),
      ...waitingShape,
      on_timeout: filled
        .optional()
        .describe('The choice to take at the timeout. It may not lead onward. Default: reject.'),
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
      const timeout = timeoutOf(stage, at);
      return {
        outcomes: choices,
        onTimeout: timeout?.choice,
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
          return gateNode(
            compilation,
            { prompt, artifacts, forAgent },
            { choices, headless, timeout, remindMs: stage.remind, reads: scope.reads() },
          );
        },
      };
    },
  );

export const humanGate = gateType();
export const agentGate = gateType(true);
