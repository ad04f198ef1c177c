import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import type { CallOptions } from '../engine/cluster.ts';
import { WORKFLOW_TYPE } from '../program/messages.ts';
import { isRecord } from '../program/own.ts';
import { isLive, STAGE_CODES, SUMMARY_MEMO, type RunSummary } from '../program/summary.ts';
import type { Session } from './session.ts';

/** Temporal's list trails its record of a run by moments. */
const LIST_LAG_MS = 5000;

/** The Temporal execution that speaks for a run. */
export interface Execution {
  runId: string;
  summary: RunSummary;
  /** It was ended from outside Gatewalk, and left no final state. */
  terminated: boolean;
}

export const isNamed = (error: unknown, name: string) => error instanceof Error && error.name === name;

/** An execution that was not admitted has no summary of its run. */
function executionOf({
  workflowId,
  runId,
  memo,
  status,
}: Pick<WorkflowExecutionInfo, 'workflowId' | 'runId' | 'memo' | 'status'>) {
  const kept = memo?.[SUMMARY_MEMO];
  if (!isRecord(kept) || kept.version !== 1 || kept.id !== workflowId) return undefined;
  const summary = kept as unknown as RunSummary;
  if (!isLive(summary.status) || ['RUNNING', 'CONTINUED_AS_NEW'].includes(status.name))
    return { runId, summary, terminated: false };
  const stages = summary.stages
    .replaceAll(STAGE_CODES.running, STAGE_CODES.pending)
    .replaceAll(STAGE_CODES.waiting, STAGE_CODES.pending);
  const ended: RunSummary = { ...summary, status: 'cancelled', halting: undefined, stages, steps: [], gates: [] };
  return { runId, summary: ended, terminated: true };
}

async function listed(client: Client, query: string): Promise<Map<string, Execution>> {
  const latest = new Map<string, Execution>();
  for await (const info of client.workflow.list({
    query: `WorkflowType = '${WORKFLOW_TYPE}' AND ${query} AND ExecutionStatus != 'ContinuedAsNew'`,
  })) {
    const execution = executionOf(info);
    if (execution && execution.summary.epoch > (latest.get(info.workflowId)?.summary.epoch ?? 0))
      latest.set(info.workflowId, execution);
  }
  return latest;
}

async function described(client: Client, id: string): Promise<Execution | undefined> {
  try {
    return (
      executionOf(await client.workflow.getHandle(id).describe()) ??
      (await listed(client, `WorkflowId = '${id}'`)).get(id)
    );
  } catch (error) {
    if (isNamed(error, 'WorkflowNotFoundError')) return undefined;
    throw error;
  }
}

export const findExecution = ({ cluster }: Session, id: string, options?: CallOptions) =>
  cluster.call((client) => described(client, id), options);

/** One execution for each of this home's runs, or the fleet's. */
export async function listExecutions({ cluster, store, home, fleet }: Session): Promise<Execution[]> {
  const ids = await store.ids();
  if (ids.length === 0) return [];
  return cluster.call(async (client) => {
    const recent = await store.changedSince(Date.now() - LIST_LAG_MS);
    const [all, fresh] = await Promise.all([
      listed(client, fleet ? `TaskQueue != ''` : `TaskQueue = '${home.queue}'`),
      Promise.all(recent.map((id) => described(client, id))),
    ]);
    for (const execution of fresh) if (execution) all.set(execution.summary.id, execution);
    return ids.flatMap((id) => all.get(id) ?? []);
  });
}
