import { EventEmitter, once } from 'node:events';
import pLimit from 'p-limit';

/** A run's next step must still find its slot. The workflow says when there is none, and this is for when that word is lost. */
const LINGER_MS = 10_000;

/** How much a worker takes on. A space fills a slot while its steps are working, and not while it waits at a gate. */
export function createCapacity(slots: number) {
  const agents = pLimit(slots);
  const active = new Map<string, { steps: number; timer?: NodeJS.Timeout }>();
  const changes = new EventEmitter().setMaxListeners(0);

  function free(key: string) {
    if (active.get(key)?.steps !== 0) return;
    clearTimeout(active.get(key)?.timer);
    active.delete(key);
    changes.emit('freed');
  }

  return {
    slots,
    agents,
    inUse: () => active.size,

    async untilFree(signal: AbortSignal) {
      while (active.size >= slots) await once(changes, 'freed', { signal });
    },

    async during<T>(key: string, work: () => Promise<T>): Promise<T> {
      const use = active.get(key) ?? { steps: 0 };
      clearTimeout(use.timer);
      use.steps++;
      active.set(key, use);
      try {
        return await work();
      } finally {
        use.steps--;
        clearTimeout(use.timer);
        use.timer = setTimeout(() => free(key), LINGER_MS).unref();
      }
    },
    free,
  };
}

export type Capacity = ReturnType<typeof createCapacity>;
