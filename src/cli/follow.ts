import { isLive } from '../program/summary.ts';
import { pauseRun } from '../runs/control.ts';
import { openFeed, type FeedEvent, type FeedItem } from '../runs/feed.ts';
import { recordGrowth, watchRunCalmly } from '../runs/pace.ts';
import type { Session } from '../runs/session.ts';
import { viewRun, type RunView } from '../runs/view.ts';
import { eventLine, exitCodeOf, printGate, printOutcome } from './format-run.ts';
import { printJson, stderr, stdout, type Screen } from './terminal.ts';

const LINES_MS = 100;
/** How many of a run's last events stay in the scrollback after the dashboard. */
const RECAP_EVENTS = 15;

export interface FollowOptions {
  json?: boolean;
  /** False under `--no-tui`. */
  tui?: boolean;
  /** Only this stage, and what is in it. */
  scope?: string;
  /** For someone who only came to look: Ctrl-C leaves the run going, and one that has ended stays on the screen. */
  isOnlooker?: boolean;
  /** Leave out what happened before this time. */
  since: number;
  leave: Leave;
}

export const usesDashboard = ({ json, tui }: Pick<FollowOptions, 'json' | 'tui'>) =>
  Boolean(process.stdin.isTTY && process.stdout.isTTY) && process.env.TERM !== 'dumb' && !json && tui !== false;

export const loadDashboard = () => import('../tui/dashboard.ts');

export type Leave = AbortController;

/** Call before the run starts, so that a Ctrl-C in its first moments still pauses it. A second one exits at once. */
export function catchInterrupts(): Leave {
  const leave = new AbortController();
  const interrupt = () => (leave.signal.aborted ? process.exit(3) : leave.abort('interrupt'));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return leave;
}

/** Shows a run until it ends or the user leaves: in the dashboard, or as plain lines. Gives the exit code. */
export async function followRun(session: Session, id: string, options: FollowOptions): Promise<number> {
  const { json, since, scope, leave, isOnlooker } = options;
  const out = json ? stderr : stdout;
  const story = await openStory(session, id, out, { since, stage: scope });
  let view: RunView | undefined;
  if (usesDashboard(options)) {
    const { showDashboard } = await loadDashboard();
    view = await showDashboard(session, { id, scope, leave, lingers: isOnlooker, divert: stderr.divert });
    await story.recap();
  } else view = await printLines(session, id, out, story, leave.signal);

  if (!view || isLive(view.status)) view = await viewRun(session, id);
  const isWorking = view.status === 'running' || view.steps.length > 0;
  if (leave.signal.reason === 'interrupt' && isWorking && !isOnlooker) {
    out.line(out.paint('dim', 'Stopping the working steps…'));
    view = await pauseRun(session, id, { now: true });
  }
  await story.catchUp();
  const again = `gatewalk ${isOnlooker ? 'dashboard' : 'resume'} ${id}`;
  if (json) printJson(view);
  else if (isLive(view.status)) out.line(`Left run ${id} ${view.status}. Follow it again with: ${again}`);
  else printOutcome(out, view);
  return exitCodeOf(view);
}

/** Prints events as they come, and how to answer each gate. Gives the last view. */
async function printLines(session: Session, id: string, out: Screen, story: Story, until: AbortSignal) {
  const done = new AbortController();
  const shown = new Set<string>();
  let last: RunView | undefined;
  async function narrate() {
    for await (const _ of recordGrowth(session, id, done.signal, LINES_MS)) await story.catchUp();
  }
  // An error in a turn also fails the next one, which is awaited.
  narrate().catch(() => {});
  try {
    for await (last of watchRunCalmly(session, id, until)) {
      await story.catchUp();
      if (!isLive(last.status)) break;
      for (const gate of last.gates.filter((each) => !shown.has(each.id))) {
        shown.add(gate.id);
        printGate(out, last, gate);
      }
    }
  } finally {
    done.abort();
  }
  return last;
}

type Story = Awaited<ReturnType<typeof openStory>>;

/** Gates and the ending are shown from the run's view, which says more. */
const isTold = (item: FeedItem): item is FeedEvent => !['output', 'gate', 'closed'].includes(item.type);

/** A run's events, each printed once. */
async function openStory(session: Session, id: string, out: Screen, which: { since: number; stage?: string }) {
  const feed = await openFeed(session, id, { ...which, output: 'none' });
  let turn = Promise.resolve();
  return {
    catchUp: () =>
      (turn = turn.then(async () => {
        for await (const item of feed()) if (isTold(item)) out.line(eventLine(out, item));
      })),
    async recap() {
      const events: FeedEvent[] = [];
      for await (const item of feed()) if (isTold(item) && item.type !== 'started') events.push(item);
      const hidden = events.length - RECAP_EVENTS;
      if (hidden > 0) out.line(out.paint('dim', `… ${hidden} more: gatewalk logs ${id}`));
      for (const event of events.slice(-RECAP_EVENTS)) out.line(eventLine(out, event));
    },
  };
}
