import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runtimes } from '../agents/runtimes/index.ts';
import { UsageError } from '../program/errors.ts';
import { isStepOf } from '../program/state.ts';
import { launchDir } from '../shim/launcher.ts';
import { LAUNCH_FILES } from '../shim/protocol.ts';
import { highestNumberIn } from '../store/files.ts';
import { lineReader, parseLine } from '../store/line-reader.ts';
import type { Session } from './session.ts';
import { openTimeline, type TimelineStep } from './timeline.ts';

/** How much of a log's end is read. One of an agent's events may hold a whole file, and come to one line. */
const WINDOW_BYTES = { agent: 2 ** 22, other: 2 ** 18 };

export interface StepTail {
  step: TimelineStep;
  lines: string[];
  /** Whether it printed more before these. */
  isCut: boolean;
}

type Narrate = (line: string) => string[];

async function tailOf(stepDir: string, count: number, narrate?: Narrate): Promise<Omit<StepTail, 'step'>> {
  let later: string[] = [];
  for (let number = await highestNumberIn(stepDir); number > 0; number--) {
    const dir = launchDir(stepDir, number);
    const log = join(dir, LAUNCH_FILES.output);
    const bytes = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
    const from = Math.max(0, bytes - WINDOW_BYTES[narrate ? 'agent' : 'other']);
    let lines: string[] = [];
    for await (const read of lineReader(log, { from })({ ended: !narrate || existsSync(join(dir, LAUNCH_FILES.exit)) }))
      lines = lines.concat(narrate ? read.flatMap(narrate) : read).slice(-count - 1);
    later = [...lines, ...later];
    if (from > 0 || later.length > count) return { lines: later.slice(-count), isCut: true };
  }
  return { lines: later, isCut: false };
}

/** The last lines that a run's steps printed, oldest step first. It reads only the ends of logs, and needs no engine. */
export async function tailLogs(session: Session, id: string, count: number, stage?: string): Promise<StepTail[]> {
  const store = session.store.run(id);
  const [{ runtime }, all] = await Promise.all([store.manifest(), openTimeline(session, id)()]);
  const steps = all.filter((step) => stage === undefined || step.stage === stage || isStepOf(step.id, stage));
  if (stage !== undefined && steps.length === 0) throw new UsageError(`No step of "${stage}" has run.`);
  const narrate: Narrate = (line) => runtimes[runtime].narrate(parseLine(line)).flatMap((text) => text.split('\n'));
  const tails: StepTail[] = [];
  let left = count;
  for (const step of steps.toReversed()) {
    const tail = await tailOf(store.stepDir(step.id), left, step.kind === 'agent' ? narrate : undefined);
    tails.unshift({ step, ...tail });
    left -= Math.max(1, tail.lines.length);
    if (left <= 0 || tail.isCut) break;
  }
  return tails;
}
