import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import type { OutsideActivities } from '../activities/outside.ts';
import { poolQueue, type Holder } from '../src/program/fleet.ts';
import type { StepCall } from '../src/program/messages.ts';

/** Work on the store, and at most a snapshot: quick enough to run inside the workflow task. */
export const bookkeeping = proxyLocalActivities<Activities>({
  startToCloseTimeout: '10 minutes',
  retry: { maximumInterval: '30 seconds' },
});

/** What a run does for the people around it. It goes on just the same if these fail. */
export const courtesy = proxyLocalActivities<Pick<Activities, 'announce' | 'reportProgress'>>({
  startToCloseTimeout: '10 seconds',
  retry: { maximumAttempts: 3, initialInterval: '100 milliseconds' },
});

/** A channel's failure comes back as a result. These retries are for a worker that dies. */
export const delivering = proxyActivities<Pick<Activities, 'deliver'>>({
  startToCloseTimeout: '45 seconds',
  retry: { maximumAttempts: 10 },
});

/**
 * Not local: a signal that arrives as a workflow ends has Temporal repeat that task's local activities,
 * and those need the environment, which closing forgets.
 */
export const closing = proxyActivities<Pick<Activities, 'close'>>({
  startToCloseTimeout: '10 minutes',
  heartbeatTimeout: '10 seconds',
  retry: { maximumInterval: '30 seconds' },
});

const attending = ({ id }: StepCall) =>
  ({
    summary: id,
    startToCloseTimeout: '365 days',
    heartbeatTimeout: '5 seconds',
    cancellationType: 'TRY_CANCEL',
  }) as const;

/**
 * Temporal retries these without limit, because a retry only attaches to the step's shim again.
 * Real faults come back as reports, and the interpreter counts those. The shim enforces the step's timeouts.
 */
export const stepActivities = (call: StepCall) =>
  proxyActivities<Activities>({
    ...attending(call),
    taskQueue: call.workspace.queue,
    retry: { initialInterval: '100 milliseconds', maximumInterval: '2 seconds' },
  });

export type StepActivity = 'runAgent' | 'runCommand' | 'runAction' | 'stopStep';

/** A worker that has not come back in this time is taken for lost. The workflow does the retrying, so as to tell why. */
export const onHolder = (call: StepCall, { queue }: Holder) =>
  proxyActivities<Pick<Activities, StepActivity>>({
    ...attending(call),
    taskQueue: queue,
    scheduleToStartTimeout: '15 seconds',
    retry: { maximumAttempts: 1 },
  });

export const releasing = ({ queue }: Holder) =>
  proxyActivities<Pick<OutsideActivities, 'release'>>({
    taskQueue: queue,
    scheduleToCloseTimeout: '10 seconds',
    retry: { maximumAttempts: 1 },
  });

/** It waits in line until a worker of that pool has a free slot. */
export const claiming = (pool: string) =>
  proxyActivities<Pick<OutsideActivities, 'claim'>>({
    taskQueue: poolQueue(pool),
    startToCloseTimeout: '10 minutes',
    heartbeatTimeout: '5 seconds',
    retry: { maximumAttempts: 1 },
  });
