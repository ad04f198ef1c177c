import { cost, dollars, elapsed } from '../program/measures.ts';
import { statusWords } from '../program/wording.ts';
import type { TimelineStep } from '../runs/timeline.ts';
import type { GateView, RunView } from '../runs/view.ts';
import { forTools } from './advice.ts';
import { excerpt, named, type Lines } from './text.ts';

const MAX_LISTED = 10;
const MAX_PROMPT = 1000;
const MAX_REASON = 2000;
const SEE_LOGS = 'See gatewalk_logs.';

export const listed = (names: string[]) =>
  names.slice(0, MAX_LISTED).map(named).join(', ') +
  (names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '');

export const headline = (view: RunView) =>
  `Run ${view.id} (${named(view.pipeline)} in ${named(view.project)}): ${statusWords(view)}; ${cost(view)}.`;

export function stepLine({ id, status, outcome, startedAt, endedAt = Date.now(), costUsd, attempts }: TimelineStep) {
  const parts = [
    outcome ?? status,
    elapsed(endedAt - startedAt),
    costUsd > 0 && dollars(costUsd),
    attempts > 1 && `attempt ${attempts}`,
  ];
  return `${named(id)}: ${parts.filter(Boolean).join(', ')}`;
}

const whoseGate = ({ forAgent }: GateView) =>
  forAgent
    ? 'It is an agent gate: you decide.'
    : 'It is a human gate: show it to the person, and pass on only the answer that they give.';

export const gateHeading = (gate: GateView) =>
  `Gate ${named(gate.id)} is open. Its choices: ${gate.choices.join(', ')}. ${whoseGate(gate)}`;

function nextStep({ status, id, workspace, projectDir, branch }: RunView) {
  if (status === 'running') return 'To hear when it needs someone or ends, call gatewalk_wait.';
  if (status === 'waiting') return 'Read a gate with gatewalk_gate_review, and answer with gatewalk_gate_respond.';
  if (status !== 'passed') return 'gatewalk_resume goes on from where it stopped.';
  return (
    workspace !== projectDir &&
    `Its work is on ${named(branch ?? '')}. To bring it onto the person's branch: gatewalk land ${id}`
  );
}

/** How a run ended or what it waits for, and what can be done about it. */
export function describeRun(view: RunView): Lines {
  const { status, steps, stages, gates, waivers, reason, reports } = view;
  const failed = stages.filter((stage) => stage.status === 'failed').map(({ name }) => name);
  const troubled = steps.filter(({ problem }) => problem).slice(0, 3);
  return [
    headline(view),
    steps.length > 0 && `Working: ${listed(steps.map(({ id }) => id))}`,
    troubled.map(({ id, problem = '', retryAt }) => [
      `${named(id)} had a setback${retryAt ? `, and is tried again at ${retryAt}` : ''}:`,
      excerpt(problem, MAX_PROMPT, SEE_LOGS),
    ]),
    status === 'passed' && failed.length > 0 && `Failed, without failing the run: ${listed(failed)}`,
    waivers.length > 0 && `Waived: ${listed(waivers)}`,
    reason && [
      `It stopped${reason.step ? ` at ${named(reason.step)}` : ''}:`,
      excerpt([forTools(reason.message), reason.details].filter(Boolean).join('\n'), MAX_REASON, SEE_LOGS),
    ],
    gates
      .slice(0, MAX_LISTED)
      .map((gate) => [gateHeading(gate), excerpt(gate.prompt, MAX_PROMPT, 'See gatewalk_gate_review.')]),
    gates.length > MAX_LISTED && `${gates.length - MAX_LISTED} more gates are open.`,
    reports.map(({ stage, text }) => [
      `${named(stage)} said:`,
      excerpt(text, Math.ceil(8000 / reports.length), SEE_LOGS),
    ]),
    nextStep(view),
  ];
}
