import { CancellationScope, sleep } from '@temporalio/workflow';
import type { StepCall } from '../src/program/messages.ts';

/** Keeps the reminders and the timeouts of open gates. Both count from the opening, so they hold across continue-as-new. */
export function createGateClocks(on: { remind(id: string, count: number): void; expire(id: string): void }) {
  const clocks = new Map<string, CancellationScope>();
  const until = (time: number) => sleep(Math.max(1, time - Date.now()));

  async function remind(id: string, openedAt: number, everyMs: number) {
    for (;;) {
      // Those that fell due while the machine was off are one. The latest comes again after continue-as-new, and is sent once.
      const count = Math.floor((Date.now() - openedAt) / everyMs);
      if (count > 0) on.remind(id, count);
      await until(openedAt + (count + 1) * everyMs);
    }
  }

  return (wanted: StepCall[], openings: ReadonlyMap<string, { at: number }>) => {
    const open = wanted.flatMap(({ id, node }) => {
      const at = openings.get(id)?.at;
      return node.kind === 'gate' && at !== undefined && (node.remindMs || node.timeout) ? { id, at, ...node } : [];
    });
    for (const [id, scope] of clocks) {
      if (open.some((gate) => gate.id === id)) continue;
      scope.cancel();
      clocks.delete(id);
    }
    for (const { id, at, remindMs, timeout } of open.filter((gate) => !clocks.has(gate.id))) {
      const scope = new CancellationScope();
      clocks.set(id, scope);
      const timers = () =>
        Promise.all([
          remindMs && remind(id, at, remindMs),
          timeout && until(at + timeout.ms).then(() => on.expire(id)),
        ]);
      scope.run(timers).catch(() => {});
    }
  };
}
