import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { narratorOf } from '../agents/runtimes/index.ts';
import { advances } from '../program/program.ts';
import { AUTOMATIC, type RecordEntry } from '../program/record.ts';
import type { StepData } from '../program/specs.ts';
import { isStepOf } from '../program/state.ts';
import { launchDir, readClaim } from '../shim/launcher.ts';
import { LAUNCH_FILES } from '../shim/protocol.ts';
import { lineReader } from '../store/line-reader.ts';
import type { RunStore } from '../store/store.ts';
import type { Session } from './session.ts';
import { describeFault } from './view.ts';

type StepStart = Extract<RecordEntry, { type: 'step_started' }>;

const MAX_COMMAND_LINE_BYTES = 2 ** 20;

/** Something that happened in a run, in words. */
export interface FeedEvent {
  type:
    'started' | 'passed' | 'failed' | 'setback' | 'skipped' | 'gate' | 'answered' | 'steered' | 'resumed' | 'closed';
  at: string;
  step?: string;
  text: string;
  durationMs?: number;
  costUsd?: number;
}

export type FeedItem = FeedEvent | { type: 'output'; step: string; lines: string[] };

export interface FeedOptions {
  /** Whose output to include. */
  output: 'all' | 'agents' | 'none';
  /** Leave out events before this time. */
  since?: number;
  /** Only this stage, or this step. */
  stage?: string;
}

/** A run's story, from its record and its steps' logs. Each call yields what is new. It needs no engine. */
export async function openFeed(session: Session, id: string, { output, since = 0, stage }: FeedOptions) {
  const store = session.store.run(id);
  const readRecord = store.recordReader();
  const steps = new Map<string, { start: StepStart; working: boolean; read?: StepReader }>();
  const wanted = new Set<string>();

  /** An answer names its gate, and no stage. */
  function isWanted(entry: RecordEntry) {
    if (stage === undefined) return true;
    if ('stage' in entry && isStepOf(entry, stage)) wanted.add(entry.step);
    return 'step' in entry && wanted.has(entry.step);
  }

  async function* drain(step: string): AsyncGenerator<FeedItem> {
    const { read, start } = steps.get(step) ?? {};
    for await (const lines of read?.(start?.attempt ?? 0) ?? [])
      if (lines.length > 0) yield { type: 'output', step, lines };
  }

  return async function* next(): AsyncGenerator<FeedItem> {
    for (const entry of await readRecord()) {
      if (!isWanted(entry)) continue;
      const known = 'step' in entry ? steps.get(entry.step) : undefined;
      if (entry.type === 'step_started') {
        const isAgent = entry.kind === 'agent';
        const isShown = output === 'all' || (output === 'agents' && isAgent);
        const read =
          known?.read ?? (isShown ? stepReader(store.stepDir(entry.step), narratorOf(entry.runtime)) : undefined);
        steps.set(entry.step, { start: entry, working: true, read });
      }
      if (entry.type === 'step_ended' && known) {
        // A step that was stopped is reported both by its own activity and by the one that stopped it.
        if (!known.working) continue;
        known.working = false;
        if (entry.at >= since) yield* drain(entry.step);
      }
      const event = entry.at >= since ? await describe(store, entry, known?.start) : undefined;
      if (event)
        yield { at: new Date(entry.at).toISOString(), step: 'step' in entry ? entry.step : undefined, ...event };
    }
    for (const [step, { working }] of steps) if (working) yield* drain(step);
  };
}

type StepReader = (attempt: number) => AsyncGenerator<string[]>;

/** Reads a step's launches in order, as far as the given attempt. */
function stepReader(stepDir: string, narrate?: (line: string) => string[]): StepReader {
  let number = 1;
  let read: ReturnType<typeof lineReader> | undefined;
  return async function* (attempt) {
    for (; ; number++, read = undefined) {
      const dir = launchDir(stepDir, number);
      const claim = await readClaim(dir);
      if (!claim || claim.attempt > attempt) return;
      const ended = existsSync(join(dir, LAUNCH_FILES.exit));
      read ??= lineReader(join(dir, LAUNCH_FILES.output), {
        maxLineBytes: narrate ? Infinity : MAX_COMMAND_LINE_BYTES,
      });
      for await (const lines of read({ ended })) yield narrate ? lines.flatMap(narrate) : lines;
      if (!ended) return;
    }
  };
}

async function describe(
  store: RunStore,
  entry: RecordEntry,
  start?: StepStart,
): Promise<Omit<FeedEvent, 'at'> | undefined> {
  switch (entry.type) {
    case 'run_opened':
      return entry.epoch > 1 ? { type: 'resumed', text: 'resumed' } : undefined;
    case 'landed':
      return { type: 'closed', text: `landed as ${entry.commit.slice(0, 12)}` };
    case 'steered':
      return { type: 'steered', text: `steered by ${entry.by}: ${await store.get<string>(entry.text)}` };
    case 'remark':
      return { type: 'setback', text: await store.get<string>(entry.text) };
    case 'cleaned':
    case 'items_listed':
      return undefined;
    case 'run_closed':
      return { type: 'closed', text: entry.status };
    case 'step_started':
      return { type: 'started', text: entry.attempt > 1 ? `${entry.label}, attempt ${entry.attempt}` : entry.label };
    case 'stage_skipped':
      return { type: 'skipped', step: entry.step.replace(/\/when$/, ''), text: 'skipped' };
    case 'gate_opened':
      return { type: 'gate', text: (await store.get<{ prompt: string }>(entry.text)).prompt };
    case 'gate_answered': {
      const { feedback } = await store.get<StepData>(entry.data);
      const who =
        entry.by === AUTOMATIC
          ? 'answered automatically'
          : `by ${entry.by}${entry.via === 'cli' ? '' : ` (${entry.via})`}`;
      return { type: 'answered', text: `${entry.choice}, ${who}${feedback && `: ${feedback}`}` };
    }
    case 'step_ended': {
      const { ending, spend } = entry;
      const isOwnWords = start?.kind === 'action' || entry.reused;
      const measures = { durationMs: entry.at - (start ?? entry).at, costUsd: spend?.usd || undefined };
      if (ending.kind === 'outcome') {
        // What the engine itself has to say is short, and is the point of the step.
        const said = isOwnWords && ending.data ? (await store.get<StepData>(ending.data)).summary.split('\n')[0] : '';
        const text = [ending.outcome, said, entry.undone && 'Its commit was undone, and its changes kept.']
          .filter(Boolean)
          .join('  ');
        return { type: advances(ending.outcome) ? 'passed' : 'failed', text, ...measures };
      }
      const wait = ending.until ? ` Waiting until ${new Date(ending.until).toLocaleString()}.` : '';
      return { type: 'setback', text: (await describeFault(store, ending)) + wait, ...measures };
    }
  }
}
