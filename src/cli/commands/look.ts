import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../program/errors.ts';
import { cost, elapsed } from '../../program/measures.ts';
import { ANSWER_SIGNAL } from '../../program/messages.ts';
import { isLive, type RunStatus } from '../../program/summary.ts';
import { placeOf } from '../../program/wording.ts';
import { issueAnswer } from '../../runs/answer.ts';
import { openFeed, type FeedItem } from '../../runs/feed.ts';
import { engineStatus } from '../../runs/operate.ts';
import { ANY_RUN } from '../../runs/select.ts';
import type { Session } from '../../runs/session.ts';
import { listRuns, viewRun, waitForRun, type GateView, type RunView } from '../../runs/view.ts';
import { eventLine, exitCodeOf, printGate, printOutcome, printStatus } from '../format-run.ts';
import { clipped, printTable } from '../format-table.ts';
import { connect, connectToRun, type Reporting, type RunChoice } from '../options.ts';
import { inert, printJson, stdout, toJson } from '../terminal.ts';

const FOLLOW_MS = 200;
const MAX_CELL = 20;

export async function runs(options: Reporting & { status?: RunStatus }) {
  const session = await connect();
  const views = await listRuns(session, (status) => status === (options.status ?? status));
  if (options.json) return printJson(views);
  if (views.length === 0 && session.cluster.isOutside && !session.fleet)
    session.notify("Only this home's runs are listed. To see a fleet's, set GATEWALK_REMOTE.");
  if (views.length === 0)
    return stdout.line(options.status ? `No run is ${options.status}.` : 'No runs yet. Try: gatewalk demo');
  return printTable(stdout, views, {
    RUN: ({ id }) => id,
    PIPELINE: ({ pipeline }) => clipped(pipeline, MAX_CELL),
    PROJECT: ({ project }) => clipped(project, MAX_CELL),
    STATUS: (view) => view.status,
    AT: (view) => clipped(placeOf(view) || (view.waivers.length > 0 ? 'with waivers' : ''), MAX_CELL),
    COST: (view) => cost({ ...view, budgetUsd: undefined }),
    AGE: ({ createdAt }) => elapsed(Date.now() - Date.parse(createdAt)),
  });
}

export async function status(prefix: string | undefined, options: RunChoice) {
  const { session, id } = await connectToRun(prefix, options, ANY_RUN);
  const view = await viewRun(session, id);
  return options.json ? printJson(view) : printStatus(stdout, view);
}

export async function wait(prefix: string | undefined, options: RunChoice) {
  const { session, id } = await connectToRun(prefix, options, ANY_RUN);
  const view = (await waitForRun(session, id, (each) => each.status !== 'running')) ?? (await viewRun(session, id));
  if (options.json) printJson(view);
  else printOutcome(stdout, view);
  return exitCodeOf(view);
}

export async function gates(prefix: string | undefined, options: RunChoice & { signals?: boolean }) {
  const one = (prefix ?? options.run) === undefined ? undefined : await connectToRun(prefix, options, ANY_RUN);
  const session = one?.session ?? (await connect());
  const views = one ? [await viewRun(session, one.id)] : await listRuns(session, (each) => each === 'waiting');
  const open = [];
  for (const view of views) {
    for (const gate of view.gates)
      open.push({ view, gate, signals: options.signals ? await signalsFor(session, view, gate) : undefined });
  }
  if (options.json)
    return printJson(
      open.map(({ view, gate, signals }) => ({ run: view.id, pipeline: view.pipeline, ...gate, signals })),
    );
  if (open.length === 0) stdout.line('No gate is open.');
  for (const { view, gate, signals = [] } of open) {
    stdout.line(stdout.paint('dim', `${view.id}  ${view.pipeline} in ${view.project}`));
    printGate(stdout, view, gate);
    for (const { choice, command } of signals) stdout.line(`  ${inert(choice)}: ${inert(command)}`);
  }
  return undefined;
}

/** For each choice, a signal that answers the gate from Temporal's own CLI or UI. */
async function signalsFor(session: Session, { id }: RunView, gate: GateView) {
  const { address, namespace } = await engineStatus(session);
  const signals = gate.choices.map(async (choice) => {
    const input = { id: await issueAnswer({ ...session, via: 'signal' }, id, { gate: gate.id, choice }) };
    const flags = `--address ${address} --namespace ${namespace} --workflow-id ${id} --name ${ANSWER_SIGNAL}`;
    return {
      choice,
      name: ANSWER_SIGNAL,
      input,
      command: `temporal workflow signal ${flags} --input '${JSON.stringify(input)}'`,
    };
  });
  return Promise.all(signals);
}

export async function logs(prefix: string | undefined, options: RunChoice & { follow?: boolean; stage?: string }) {
  const { session, id } = await connectToRun(prefix, options, ANY_RUN);
  const feed = await openFeed(session, id, { output: 'all', stage: options.stage });
  const ended = options.follow ? waitForRun(session, id, (view) => !isLive(view.status)).then(() => true) : true;
  let isEmpty = true;
  for (let isLast = !options.follow; ; isLast = await Promise.race([ended, sleep(FOLLOW_MS, false)])) {
    for await (const item of feed()) {
      isEmpty = false;
      await stdout.pour(`${options.json ? toJson(item) : logLines(item)}\n`);
    }
    if (isLast && isEmpty && options.stage) throw new UsageError(`No step of "${options.stage}" has run.`);
    if (isLast) return;
  }
}

const logLines = (item: FeedItem) =>
  item.type === 'output' ? inert(`    ${item.lines.join('\n    ')}`) : eventLine(stdout, item);
