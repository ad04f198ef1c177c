import { isRecord } from '../../program/own.ts';
import { valueAt } from '../../templates/render.ts';
import type { Layer } from './layers.ts';

const isOn = (value: unknown) => value !== undefined && value !== null && value !== 'false';
const isFilled = (value: unknown) => Array.isArray(value) && value.length > 0;

const NO_GATE = 'Nothing waits for this approval. Put a human_gate in a pipeline that includes this flow.';
const OWN_GUARD = 'Add the commands to guards.deny_commands in gatewalk.yaml.';

/** Settings that make a worca run safer and do nothing here, each with what to do about it. */
const UNHONOURED: [path: string, instead: string, matters?: (value: unknown) => boolean][] = [
  ['milestones.plan_approval', NO_GATE],
  ['milestones.deploy_approval', NO_GATE],
  ['governance.guards.block_graphify_mutation', OWN_GUARD],
  ['governance.guards.block_crg_mutation', OWN_GUARD],
  ['governance.test_gate_strikes', 'Use guards.before_finish in gatewalk.yaml.'],
  ['governance.plan_review_enforce', 'No plan review is added to the flow.', (mode) => isOn(mode) && mode !== 'auto'],
  [
    'circuit_breaker',
    'A passing error is tried again 8 times, and then the run pauses.',
    (breaker) => isRecord(breaker) && breaker.enabled !== 'false',
  ],
  ['effort.auto_cap', 'Each agent runs at the effort that it is given.'],
  ['stages.preflight.script', "Preflight runs the project's checks. Add the script to those."],
  [
    'stages.plan_review.mode',
    'The reviewer sends the plan back, and does not edit it.',
    (mode) => isOn(mode) && mode !== 'review',
  ],
  ['stages.preflight.require', 'Nothing checks for these before the run.', isFilled],
  [
    'webhooks',
    'No control webhook can pause or abort the run. Use "gatewalk pause" and "gatewalk cancel".',
    (hooks) => Array.isArray(hooks) && hooks.some((hook) => isOn(valueAt(hook, ['control']))),
  ],
  ['claude_md_mode', 'Agents read every CLAUDE.md that claude finds.', (mode) => isOn(mode) && mode !== 'all'],
  ['default_template', 'To run that template, give its template.json to -f.'],
];

export function warnOfUnhonoured({ value, at }: Layer) {
  for (const [name, instead, matters = isOn] of UNHONOURED) {
    const path = name.split('.');
    if (matters(valueAt(value, path))) at.in(...path).key.warn(`"${name}" has no effect in Gatewalk. ${instead}`);
  }
}
