// A workflow task has no timeout while it waits for a worker. If the server loses one, its run stands still for ever.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowHandle } from '@temporalio/client';

const BETWEEN_SWEEPS_MS = 10_000;
const BETWEEN_LOOKS_MS = 100;
/** A task times out after 5 s, and one that a worker is busy with is renewed sooner. */
const SWEEPS_UNTIL_LOST = 3;
/** From then on the server lengthens the timeout of a task that keeps failing, and a reset would not mend that. */
const FAILING_ATTEMPT = 4;

/** Looks at each open workflow in turn, for as long as the process lives. The queue must have a worker. */
export async function reviveLostTasks(client: Client, queue: string) {
  for (let before = new Map<string, number>(); ;) {
    await sleep(BETWEEN_SWEEPS_MS);
    const seen = new Map<string, number>();
    try {
      const open = client.workflow.list({ query: `TaskQueue = '${queue}' AND ExecutionStatus = 'Running'` });
      for await (const { workflowId, runId } of open) {
        await sleep(BETWEEN_LOOKS_MS);
        const handle = client.workflow.getHandle(workflowId, runId);
        const task = (await handle.describe()).raw.pendingWorkflowTask;
        if (!task || (task.startedTime && (task.attempt ?? 0) >= FAILING_ATTEMPT)) continue;
        const key = JSON.stringify([runId, task]);
        const sweeps = (before.get(key) ?? 0) + 1;
        seen.set(key, sweeps);
        if (sweeps % SWEEPS_UNTIL_LOST === 0) await revive(client, handle, runId).catch(console.error);
      }
    } catch (error) {
      console.error('Could not look for lost tasks:', error);
    }
    before = seen;
  }
}

/** A reset to that very task keeps the history before it and the signals after it. Working steps are attached to again. */
async function revive({ workflowService, options }: Client, handle: WorkflowHandle, runId: string) {
  // A reset names the event that follows the task's, so there must be one.
  await handle.signal('revive');
  const { events } = await handle.fetchHistory();
  const scheduled = events?.findLast((event) => event.workflowTaskScheduledEventAttributes);
  console.error(`Temporal has lost a task of ${handle.workflowId}, which is reset to it.`);
  await workflowService.resetWorkflowExecution({
    namespace: options.namespace,
    workflowExecution: { workflowId: handle.workflowId, runId },
    workflowTaskFinishEventId: scheduled?.eventId?.add(1),
    reason: 'Its workflow task reached no worker',
    requestId: randomUUID(),
  });
}
