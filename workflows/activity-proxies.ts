import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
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
  startToCloseTimeout: '10 seconds',
  retry: { maximumInterval: '30 seconds' },
});

/**
 * Temporal retries these without limit, because a retry only attaches to the step's shim again.
 * Real faults come back as reports, and the interpreter counts those. The shim enforces the step's timeouts.
 */
export const stepActivities = (call: StepCall) =>
  proxyActivities<Activities>({
    taskQueue: call.workspace.queue,
    summary: call.id,
    startToCloseTimeout: '365 days',
    heartbeatTimeout: '5 seconds',
    cancellationType: 'TRY_CANCEL',
    retry: { initialInterval: '100 milliseconds', maximumInterval: '2 seconds' },
  });
