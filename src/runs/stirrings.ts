import { setTimeout as sleep } from 'node:timers/promises';

/** For a system that has no file watches left. */
const UNPROMPTED_MS = 2000;

export interface Pace {
  /** The least time between two yields. All the calls during it count as one. */
  pauseMs?: number;
  /** How long to wait for a call after that. */
  unpromptedMs?: number | (() => number);
}

/** A sleep that the signal cuts short. */
export const rest = async (ms: number, signal?: AbortSignal) =>
  ms <= 0 || signal?.aborted ? undefined : sleep(ms, undefined, { signal }).catch(() => {});

/** Yields at once, and then whenever the function given to `listen` is called, until the signal aborts. */
export async function* stirrings(
  listen: (stir: () => void, until: AbortSignal) => void,
  { pauseMs = 0, unpromptedMs = UNPROMPTED_MS }: Pace,
  until?: AbortSignal,
): AsyncGenerator<void, void> {
  const done = new AbortController();
  let nap = new AbortController();
  const stir = () => nap.signal.aborted || nap.abort();
  listen(stir, done.signal);
  until?.addEventListener('abort', stir, { signal: done.signal });
  try {
    while (!until?.aborted) {
      nap = new AbortController();
      yield;
      await rest(pauseMs, until);
      await rest(typeof unpromptedMs === 'number' ? unpromptedMs : unpromptedMs(), nap.signal);
    }
  } finally {
    done.abort();
  }
}
