import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { narratorOf } from '../agents/runtimes/index.ts';
import { UsageError } from '../program/errors.ts';
import type { GateText, StepData } from '../program/specs.ts';
import { launchDir } from '../shim/launcher.ts';
import { LAUNCH_FILES } from '../shim/protocol.ts';
import { highestNumberIn, ifMissing } from '../store/files.ts';
import type { Session } from './session.ts';
import { foldTimeline, type TimelineStep } from './timeline.ts';

/** An agent's events are mostly what its tools gave back, which is not shown. */
const PAGE_BYTES = { agent: 256 * 1024, other: 32 * 1024 };

export interface StepDetail {
  step: TimelineStep;
  said?: Pick<StepData, 'summary' | 'feedback' | 'outputs'>;
  /** What a gate showed. */
  gate?: GateText;
  /** What an agent was first sent. */
  prompt?: string;
  /** How many processes were started for it. */
  launches: number;
}

/** The lines of a launch's log that lie between two byte offsets. */
export interface LogPage {
  launch: number;
  start: number;
  end: number;
  bytes: number;
  lines: string[];
}

/** Only a step that the record names is found, so its id is safe as a path. */
export async function findStep(session: Session, id: string, stepId: string) {
  const record = await session.store.run(id).recordReader()();
  const step = foldTimeline(new Map(), record).get(stepId);
  if (!step) throw new UsageError(`Run ${id} has no step "${stepId}".`);
  return { step, record };
}

export async function stepDetail(session: Session, id: string, stepId: string): Promise<StepDetail> {
  const store = session.store.run(id);
  const { step, record } = await findStep(session, id, stepId);
  const opened = record.filter((entry) => entry.type === 'gate_opened').findLast((entry) => entry.step === stepId);
  const dir = store.stepDir(stepId);
  return {
    step,
    said: step.data ? await store.get<StepData>(step.data) : undefined,
    gate: opened && (await store.get<GateText>(opened.text)),
    prompt: await readFile(join(launchDir(dir, 1), 'prompt.md'), 'utf8').catch(ifMissing),
    launches: await highestNumberIn(dir),
  };
}

/** One page of a step's log, whatever its size: the one that ends at `before`, or else the last of its last launch. */
export async function readLogPage(
  session: Session,
  id: string,
  step: TimelineStep,
  wanted: { launch?: number; before?: number } = {},
): Promise<LogPage> {
  const store = session.store.run(id);
  const launch = wanted.launch ?? (await highestNumberIn(store.stepDir(step.id)));
  const file = await open(join(launchDir(store.stepDir(step.id), launch), LAUNCH_FILES.output)).catch(ifMissing);
  if (!file) return { launch, start: 0, end: 0, bytes: 0, lines: [] };
  try {
    const bytes = (await file.stat()).size;
    const end = Math.min(wanted.before ?? bytes, bytes);
    const from = Math.max(0, end - PAGE_BYTES[step.kind === 'agent' ? 'agent' : 'other']);
    const { buffer } = await file.read(Buffer.alloc(end - from), 0, end - from, from);
    // The line that it starts in belongs to the page before, unless it fills this one.
    const skipped = from === 0 ? 0 : buffer.subarray(0, -1).indexOf('\n') + 1;
    const raw = buffer.toString('utf8', skipped).replace(/\n$/, '').split('\n');
    const narrate = narratorOf(step.runtime);
    const told = narrate ? raw.flatMap(narrate) : bytes > 0 ? raw : [];
    const lines = told.flatMap((text) => stripVTControlCharacters(text).split('\n'));
    return { launch, start: from + skipped, end, bytes, lines };
  } finally {
    await file.close();
  }
}
