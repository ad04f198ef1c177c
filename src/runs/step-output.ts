import { watch } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { StepData } from '../program/specs.ts';
import { launchDir } from '../shim/launcher.ts';
import { LAUNCH_FILES } from '../shim/protocol.ts';
import { highestNumberIn, ifMissing } from '../store/files.ts';
import type { Session } from './session.ts';
import { readLogPage } from './step-detail.ts';
import type { TimelineStep } from './timeline.ts';

/** The first line of one, as it is narrated. A script or a sentence may follow it. */
const TOOL_CALL = /^(?:[A-Z][A-Za-z]+|mcp__\S+)(?:: |$)/;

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

  return async function read(step: TimelineStep): Promise<StepOutput> {
    const stepDir = store.stepDir(step.id);
    const dir = launchDir(stepDir, await highestNumberIn(stepDir));
    [stepDir, dir].forEach(keepWatch);
    const bytes = (await stat(join(dir, LAUNCH_FILES.output)).catch(ifMissing))?.size ?? 0;
    const state = [dir, bytes, step.data].join();
    if (state === seen) return output;
    seen = state;

    const page = await readLogPage(session, id, step);
    const words = page.bytes === 0 && step.data ? (await store.get<StepData>(step.data)).summary : '';
    const lines = words ? words.split('\n') : page.lines.map(afterRedraws);
    // One huge tool result can fill the page, and the call before it is then still the latest.
    if (lines.length === 0) return output;
    const call = step.kind === 'agent' ? lines.findLast((line) => TOOL_CALL.test(line)) : undefined;
    const latest = call ?? lines.findLast((line) => line.trim()) ?? '';
    output = { lines, latest: latest.trim().slice(0, 500), isCut: page.start > 0 };
    return output;
  };
}

/** What a terminal would be left with, after a progress bar has drawn over itself. */
const afterRedraws = (line: string) => line.slice(line.trimEnd().lastIndexOf('\r') + 1);
