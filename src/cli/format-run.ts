import { existsSync } from 'node:fs';
import { cost, dollars, elapsed } from '../program/measures.ts';
import { namesIn } from '../program/state.ts';
import type { RunStatus } from '../program/summary.ts';
import type { FeedEvent } from '../runs/feed.ts';
import type { GateView, RunView } from '../runs/view.ts';
import { statusWords } from '../program/wording.ts';
import { MARKS } from '../tui/marks.ts';
import { shortPath } from './format-problems.ts';
import { inert, type Screen } from './terminal.ts';

const EXIT_CODES: Record<RunStatus, number> = { passed: 0, failed: 1, cancelled: 1, paused: 3, waiting: 3, running: 3 };
const EXCERPT_LINES = 30;
const MAX_LINE_LENGTH = 2000;

export const exitCodeOf = ({ status }: RunView) => EXIT_CODES[status];

export const marked = ({ paint }: Screen, kind: keyof typeof MARKS, text = '') =>
  paint(MARKS[kind][1], `${MARKS[kind][0]} ${text}`.trim());

export function eventLine(out: Screen, { type, step, text, durationMs, costUsd }: FeedEvent) {
  const measures = [durationMs !== undefined && elapsed(durationMs), costUsd && dollars(costUsd)].filter(Boolean);
  const words = type === 'started' ? out.paint('dim', text) : inert(text).replaceAll('\n', '\n    ');
  return [
    `${marked(out, type)} ${inert(step ?? 'run')}`,
    words,
    measures.length > 0 && out.paint('dim', measures.join(', ')),
  ]
    .filter(Boolean)
    .join('  ');
}

/** The first line and the last ones, which is where a message or a log says most. */
function printExcerpt({ line, paint }: Screen, text: string, more: string) {
  const lines = text.trim().split('\n');
  const hidden = lines.length - EXCERPT_LINES;
  const shown = hidden > 1 ? [lines[0] ?? '', `… ${hidden} more lines: ${more}`, ...lines.slice(hidden + 1)] : lines;
  for (const each of shown) line(`  ${paint('dim', '│')} ${inert(each.slice(0, MAX_LINE_LENGTH))}`.trimEnd());
}

/** What a person needs in order to answer, apart from the question. */
function printGateContext(out: Screen, { id }: RunView, gate: GateView) {
  const { findings, changes, artifacts, worktree } = gate;
  if (findings) {
    out.line(`  ${out.paint('dim', `From ${findings.stage}:`)}`);
    printExcerpt(out, findings.text, `gatewalk logs ${id}`);
  }
  if (changes) {
    // An item's work may be in a worktree of its own, and then is not yet among the run's changes.
    const command = `gatewalk diff ${id}${gate.id.includes('[') ? ` --stage '${gate.id}'` : ''}`;
    out.line(`  ${out.paint('dim', 'Changed so far:')} ${out.paint('cyan', command)}`);
    for (const each of changes.split('\n')) out.line(`   ${inert(each)}`);
  }
  if (worktree) out.line(`  ${out.paint('dim', 'Its files are in')} ${inert(worktree)}`);
  for (const path of artifacts) out.line(`  ${out.paint('dim', 'See')} ${shortPath(path)}`);
}

const quoted = (word: string) => (/^[\w#/.-]+$/.test(word) ? word : `'${word}'`);

function printHowToAnswer(out: Screen, { id, gates }: RunView, gate: GateView) {
  const which = gates.length > 1 ? ` --gate '${gate.id}'` : '';
  for (const choice of gate.choices) {
    const command = ['approve', 'reject'].includes(choice) ? `${choice} ${id}` : `answer ${id} ${quoted(choice)}`;
    const feedback = ['reject', 'retry', 'feedback', 'answer', 'escalate'].includes(choice) ? ' --feedback "…"' : '';
    out.line(`  ${out.paint('cyan', `gatewalk ${command}${which}${feedback}`)}`);
  }
}

export function printGate(out: Screen, view: RunView, gate: GateView) {
  out.line(`${marked(out, 'gate')} ${inert(gate.id)}  ${out.paint('bold', gate.prompt)}`);
  printGateContext(out, view, gate);
  printHowToAnswer(out, view, gate);
}

function headline(out: Screen, view: RunView) {
  const { id, pipeline, status } = view;
  return `${marked(out, status, statusWords(view))}  ${inert(pipeline)} ${id}  ${out.paint('dim', cost(view))}`;
}

function printReason(out: Screen, view: RunView) {
  const { id, status, reason, reports, waivers, stages, branch, workspace, projectDir, worker } = view;
  if (view.stalled) out.line(`  ${marked(out, 'setback', view.stalled)}`);
  const failed = stages.filter((stage) => stage.status === 'failed').map(({ name }) => name);
  if (status === 'passed' && failed.length > 0)
    out.line(`  Failed, without failing the run: ${inert(failed.join(', '))}`);
  if (status === 'passed' && (workspace !== projectDir || worker)) {
    out.line(
      `  Its work is on ${inert(branch ?? '')}. Bring it onto your branch with: ${out.paint('cyan', `gatewalk land ${id}`)}`,
    );
  }
  if (waivers.length > 0) out.line(`  Waived: ${inert(waivers.join(', '))}`);
  // A report that says why has said all, and a resume would only say it again.
  if (reason && reports.some(({ stage }) => namesIn(reason.step ?? '').includes(stage.replace(/.*\./, '')))) return;
  if (reason) out.line(`  ${inert([reason.step, reason.message].filter(Boolean).join(': ')).replaceAll('\n', '\n  ')}`);
  if (reason?.details) printExcerpt(out, reason.details, `gatewalk logs ${id}`);
  if (status === 'paused' || status === 'failed')
    out.line(`  Go on with: ${out.paint('cyan', `gatewalk resume ${id}`)}`);
}

function printReports(out: Screen, { reports }: RunView) {
  for (const { stage, text } of reports) out.line(`\n${out.paint('dim', `From ${stage}:`)}\n${inert(text)}\n`);
}

/** How a run ended, or what it waits for. */
export function printOutcome(out: Screen, view: RunView) {
  printReports(out, view);
  out.line(headline(out, view));
  printReason(out, view);
  for (const gate of view.gates) printGate(out, view, gate);
}

export function printStatus(out: Screen, view: RunView) {
  out.line(headline(out, view));
  out.line(
    out.paint(
      'dim',
      `  ${view.worker ? `worker     ${inert(view.worker)}` : `workspace  ${existsSync(view.workspace) ? view.workspace : 'none on this machine'}`}\n${view.branch ? `  branch     ${view.branch}\n` : ''}  artifacts  ${view.artifactDir}\n`,
    ),
  );
  const width = Math.max(...view.stages.map(({ name }) => name.length));
  for (const { name, status, outcome } of view.stages)
    out.line(`  ${marked(out, status)} ${inert(name.padEnd(width))}  ${inert(outcome ?? status)}`);
  out.line();
  for (const { id, problem, retryAt } of view.steps) {
    const isWaiting = retryAt && new Date(retryAt) > new Date();
    if (isWaiting)
      out.line(`  ${inert(`${id}: ${problem}`)}\n  It is tried again at ${new Date(retryAt).toLocaleString()}.`);
    // The list above has no row for a step of an item.
    else if (id.includes('[')) out.line(`  ${marked(out, 'running')} ${inert(id)}`);
  }
  printReports(out, view);
  printReason(out, view);
  for (const gate of view.gates) printGate(out, view, gate);
}
