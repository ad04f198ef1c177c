import { ParentClosePolicy, sleep, startChild } from '@temporalio/workflow';
import type { Occasion } from '../activities/notices.ts';
import type { Delivery } from '../src/program/notice.ts';
import { progressOf, type RunSummary } from '../src/program/summary.ts';
import { courtesy, delivering } from './activity-proxies.ts';

const BACKOFF_SECONDS = [1, 5, 15, 60, 300, 900, 1800, 3600];

/** One notice through one channel. It is a workflow of its own, so that it outlives its run and cannot hold it up or fail it. */
export async function gatewalkNotice(delivery: Delivery) {
  for (const seconds of BACKOFF_SECONDS) {
    if (await delivering.deliver({ delivery, isLastTry: false })) return;
    await sleep(seconds * 1000);
  }
  await delivering.deliver({ delivery, isLastTry: true });
}

/** One that is already on its way is left alone. */
export const send = (deliveries: Delivery[]) =>
  Promise.allSettled(
    deliveries.map((delivery) =>
      startChild(gatewalkNotice, {
        workflowId: `${delivery.run}-notice-${delivery.key}`,
        args: [delivery],
        parentClosePolicy: ParentClosePolicy.ABANDON,
      }),
    ),
  );

/** Tells people of each gate that opens, and of the run's progress. */
export function createAnnouncer(onIdle: () => void) {
  const told = new Set<string>();
  let [pending, isShown, shown] = [0, true, ''];

  function meanwhile(work: Promise<unknown>) {
    pending++;
    void work.catch(() => {}).finally(() => --pending === 0 && onIdle());
  }
  const announce = (occasion: Occasion) => meanwhile(courtesy.announce(occasion).then(send));

  return {
    isBusy: () => pending > 0,

    follow(summary: RunSummary) {
      for (const gate of summary.gates.filter(({ id }) => !told.has(id))) {
        told.add(gate.id);
        announce({ summary, gate });
      }
      const label = (summary.gates[0] ?? summary.steps[0])?.stage;
      if (!isShown || !label || label === shown) return;
      shown = label;
      const { id, program, epoch } = summary;
      const asked = courtesy.reportProgress({ summary: { id, program, epoch }, progress: progressOf(summary, label) });
      meanwhile(asked.then((answer) => (isShown = answer)));
    },

    remind(summary: RunSummary, id: string, reminder: number) {
      const gate = summary.gates.find((each) => each.id === id);
      if (gate) announce({ summary, gate, reminder });
    },
  };
}
