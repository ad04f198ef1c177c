import { UsageError } from '../program/errors.ts';
import { isStepOf } from '../program/state.ts';
import { highestNumberIn } from '../store/files.ts';
import type { Session } from './session.ts';
import { readLogPage } from './step-detail.ts';
import { openTimeline, type TimelineStep } from './timeline.ts';

/** How far back a log is read. One of an agent's events may hold a whole file, and come to one line. */
const MAX_PAGES = 16;

export interface StepTail {
  step: TimelineStep;
  lines: string[];
  /** Whether it printed more before these. */
  isCut: boolean;
}

async function tailOf(session: Session, id: string, step: TimelineStep, count: number): Promise<StepTail> {
  let lines: string[] = [];
  let launch = await highestNumberIn(session.store.run(id).stepDir(step.id));
  for (let pages = 0, before; launch > 0 && pages < MAX_PAGES && lines.length <= count; pages++) {
    const page = await readLogPage(session, id, step, { launch, before });
    lines = [...page.lines, ...lines];
    before = page.start || undefined;
    if (page.start === 0) launch--;
  }
  return { step, lines: lines.slice(-count), isCut: launch > 0 || lines.length > count };
}

/** The last lines that a run's steps printed, oldest step first. It reads only the ends of logs, and needs no engine. */
export async function tailLogs(session: Session, id: string, count: number, stage?: string): Promise<StepTail[]> {
  const all = await openTimeline(session, id)();
  const steps = all.filter((each) => stage === undefined || isStepOf({ ...each, step: each.id }, stage));
  if (stage !== undefined && steps.length === 0) throw new UsageError(`No step of "${stage}" has run.`);
  const tails: StepTail[] = [];
  let left = count;
  for (const step of steps.toReversed()) {
    const tail = await tailOf(session, id, step, left);
    tails.unshift(tail);
    left -= Math.max(1, tail.lines.length);
    if (left <= 0 || tail.isCut) break;
  }
  return tails;
}
