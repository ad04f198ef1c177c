import { setTimeout as sleep } from 'node:timers/promises';
import { isLive } from '../program/summary.ts';
import { answerGate, AnswerNotTakenError } from '../runs/answer.ts';
import { pauseRun } from '../runs/control.ts';
import { openFeed } from '../runs/feed.ts';
import type { Session } from '../runs/session.ts';
import { viewRun, waitForRun, watchRun, type GateView, type RunView } from '../runs/view.ts';
import { eventLine, exitCodeOf, printGate, printGateContext, printOutcome } from './format-run.ts';
import { createStatusLine } from './status-line.ts';
import { isFancy, printJson, stderr, stdout, type Screen } from './terminal.ts';

const FRAME_MS = 100;

export interface FollowOptions {
  json?: boolean;
  /** False under `--no-tui`. */
  tui?: boolean;
  /** Leave out what happened before this time. */
  since: number;
  leave: Leave;
}

export const canAsk = ({ json, tui }: Pick<FollowOptions, 'json' | 'tui'>) =>
  Boolean(process.stdin.isTTY && process.stdout.isTTY) && !json && tui !== false;

export type Leave = AbortController;

/** Call before the run starts, so that a Ctrl-C in its first moments still pauses it. A second one exits at once. */
export function catchInterrupts(): Leave {
  const leave = new AbortController();
  const interrupt = () => (leave.signal.aborted ? process.exit(3) : leave.abort('interrupt'));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return leave;
}

/** Shows a run until it ends or the user leaves, asking its gates in place on a terminal. Gives the exit code. */
export async function followRun(session: Session, id: string, options: FollowOptions): Promise<number> {
  const { json, since, leave } = options;
  const out = json ? stderr : stdout;
  const asks = canAsk(options);
  const progress = await showProgress(session, id, out, since);
  const keys = asks ? listenForKeys(leave) : undefined;
  const shown = new Set<string>();
  let view: RunView | undefined;

  for await (view of watchRun(session, id, leave.signal)) {
    await progress.catchUp();
    if (!isLive(view.status)) break;
    for (const gate of view.gates.filter((each) => asks || !shown.has(each.id))) {
      shown.add(gate.id);
      await progress.suspend(async () => {
        if (!view || leave.signal.aborted) return;
        if (!keys) return printGate(out, view, gate);
        keys.pause();
        await askInPlace(session, view, gate, leave);
        keys.resume();
      });
    }
  }
  keys?.pause();

  if (!view || isLive(view.status)) view = await viewRun(session, id);
  const isWorking = view.status === 'running' || view.steps.length > 0;
  if (leave.signal.reason === 'interrupt' && isWorking) {
    await progress.suspend(async () => out.line(out.paint('dim', 'Stopping the working steps…')));
    view = await pauseRun(session, id, { now: true });
  }
  await progress.close();
  if (json) printJson(view);
  else if (isLive(view.status)) out.line(`Left run ${id} ${view.status}. Follow it again with: gatewalk resume ${id}`);
  else printOutcome(out, view);
  return exitCodeOf(view);
}

/** The question goes away by itself if the gate is answered elsewhere. */
async function askInPlace(session: Session, view: RunView, gate: GateView, leave: Leave) {
  const { askGate } = await import('./ask-gate.ts');
  const over = new AbortController();
  const end = () => over.abort();
  leave.signal.addEventListener('abort', end, { signal: over.signal });
  waitForRun(session, view.id, ({ gates }) => !gates.some(({ id }) => id === gate.id), over.signal).then(end, () =>
    leave.abort('detach'),
  );
  printGateContext(stdout, view, gate);
  const answer = await askGate(gate, over.signal);
  if (!answer && !over.signal.aborted) leave.abort('interrupt');
  end();
  try {
    if (answer) await answerGate(session, view.id, answer);
  } catch (error) {
    if (!(error instanceof AnswerNotTakenError)) throw error;
    session.notify(error.message);
  }
}

function listenForKeys(leave: Leave) {
  const onKey = (key: Buffer) => {
    if (key.includes('\x03')) leave.abort('interrupt');
    else if (key.toString() === 'd') leave.abort('detach');
  };
  const keys = {
    resume: () => void process.stdin.setRawMode(true).on('data', onKey).resume(),
    pause: () => void process.stdin.setRawMode(false).off('data', onKey).pause(),
  };
  keys.resume();
  return keys;
}

/** Prints the run's events as they come. Its jobs take turns, so that nothing is printed into a question. */
async function showProgress(session: Session, id: string, out: Screen, since: number) {
  const feed = await openFeed(session, id, { since, output: isFancy(out.stream) ? 'agents' : 'none' });
  const statusLine = createStatusLine(out);
  let turn = Promise.resolve();
  let isOpen = true;
  const inTurn = (job: () => Promise<void>) => (turn = turn.then(job));

  const catchUp = () =>
    inTurn(async () => {
      for await (const item of feed()) {
        statusLine.note(item);
        // Gates and the ending are shown from the run's view, which says more.
        if (item.type === 'output' || item.type === 'gate' || item.type === 'closed') continue;
        statusLine.erase();
        out.line(eventLine(out, item));
      }
      if (isOpen) statusLine.draw();
      else statusLine.erase();
    });

  async function animate() {
    for (; ; await sleep(FRAME_MS)) {
      if (!isOpen) return;
      await catchUp();
    }
  }
  // An error in a turn also fails the next one, which is awaited.
  animate().catch(() => {});

  return {
    catchUp,
    suspend: (job: () => Promise<void>) =>
      inTurn(() => {
        statusLine.erase();
        return job();
      }),
    close() {
      isOpen = false;
      return catchUp();
    },
  };
}
