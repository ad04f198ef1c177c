import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';

const { startScheduled } = proxyActivities<Activities>({
  startToCloseTimeout: '10 minutes',
  retry: { maximumAttempts: 5 },
});

/** One turn of a schedule. The run that it starts is a workflow of its own. */
export async function gatewalkScheduled(name: unknown) {
  const at = workflowInfo().typedSearchAttributes.get({ name: 'TemporalScheduledStartTime', type: 'DATETIME' });
  await startScheduled({ name, at: at?.getTime() ?? 0 });
}
