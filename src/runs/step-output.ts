import { createReadStream, watch } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { runtimes } from '../agents/runtimes/index.ts';
import type { StepData } from '../program/specs.ts';
import { launchDir } from '../shim/launcher.ts';
import { LAUNCH_FILES } from '../shim/protocol.ts';
import { highestNumberIn, ifMissing } from '../store/files.ts';
import { parseLine } from '../store/line-reader.ts';
import type { Session } from './session.ts';
import type { TimelineStep } from './timeline.ts';

/** Most of an agent's log is what its tools gave back, which is not shown. */
const WINDOW_BYTES = { agent: 2 ** 19, other: 2 ** 16 };

/** The end of what a step's latest launch has printed. */
export interface StepOutput {
  lines: string[];
  /** An agent's current tool call, or a command's last line. */
  latest: string;
  /** Whether there was more before these lines. */
  isCut: boolean;
}

/**
 * Each call reads the end of a step's log, however long that is, and gives the same object while nothing has changed.
 * Until the signal aborts, `stir` is called when there may be more. It needs no engine.
 */
export function openStepOutput(session: Session, id: string, stir: () => void, until: AbortSignal) {
  const store = session.store.run(id);
  const watched = new Set<string>();
  let output: StepOutput = { lines: [], latest: '', isCut: false };
  let seen = '';

  function keepWatch(dir: string) {
    try {
      if (!watched.has(dir)) watch(dir, { signal: until, persistent: false }, stir).on('error', () => {});
      watched.add(dir);
    } catch {
      // It is not there yet, or the system has no watches left. Callers also look from time to time.
    }
  }

  return async function read({ id: step, kind, data }: TimelineStep): Promise<StepOutput> {
    const dir = launchDir(store.stepDir(step), await highestNumberIn(store.stepDir(step)));
    [store.stepDir(step), dir].forEach(keepWatch);
    const path = join(dir, LAUNCH_FILES.output);
    const size = (await stat(path).catch(ifMissing))?.size ?? 0;
    const state = [path, size, data].join();
    if (state === seen) return output;
    seen = state;

    const start = Math.max(0, size - WINDOW_BYTES[kind === 'agent' ? kind : 'other']);
    let said = size > 0 ? (await text(createReadStream(path, { start, end: size - 1 }))).trimEnd().split('\n') : [];
    if (start > 0 && said.length > 1) said.shift();
    if (kind === 'agent') {
      const { narrate } = runtimes[(await store.manifest()).runtime];
      said = said.flatMap((line) => narrate(parseLine(line)));
    } else said = said.map(afterRedraws);
    if (size === 0 && data) said = [(await store.get<StepData>(data)).summary].filter(Boolean);
    // One huge tool result can fill the window, and the call before it is then still the latest.
    if (said.length === 0) return output;
    const latest = said.findLast((each) => each.trim())?.trim() ?? '';
    output = { lines: said.flatMap((each) => each.split('\n')), latest: latest.slice(0, 500), isCut: start > 0 };
    return output;
  };
}

/** What a terminal would be left with, after a progress bar has drawn over itself. */
const afterRedraws = (line: string) => line.slice(line.trimEnd().lastIndexOf('\r') + 1);
