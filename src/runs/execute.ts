import { summarise } from '../../workflows/interpreter/summarise.ts';
import { cliNamed } from '../agents/runtimes/index.ts';
import { webhookOf } from '../notices/webhook.ts';
import { budgetFault } from '../pipeline/runtime-choice.ts';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { SEARCH_ATTRIBUTES, WORKFLOW_TYPE, type RunInput } from '../program/messages.ts';
import type { Program } from '../program/program.ts';
import type { RunContext } from '../program/specs.ts';
import type { RunState } from '../program/state.ts';
import { SUMMARY_MEMO } from '../program/summary.ts';
import { claimArtifactDir } from './artifact-claim.ts';
import { isNamed } from './executions.ts';
import type { Session } from './session.ts';
import { wantOfWorker } from './waiting.ts';

/** On an outside cluster agents run and notices are sent where the worker is, which cannot be seen from here. */
export async function requireRuntime({ cluster, env }: Session, context: RunContext, budgetUsd?: number) {
  const { needs, notifications } = context;
  const unpriced = budgetUsd !== undefined && budgetFault(Object.entries(needs.runtimes));
  if (unpriced) throw new UsageError(unpriced);
  if (cluster.isOutside) return;
  const hook = notifications.webhook && env.GATEWALK_NOTIFY !== 'off' ? webhookOf(notifications, env) : undefined;
  if (hook?.problem) throw new GatewalkError(`${hook.problem} To run without notifications, set GATEWALK_NOTIFY=off.`);
  for (const name of Object.keys(needs.runtimes)) {
    const problem = await cliNamed(name).unavailable(env, context);
    if (problem) throw new GatewalkError(problem);
  }
}

/** Starts a Temporal execution from the state. If the run has a live one already, that one stands. */
export async function execute(session: Session, program: Program, state: RunState) {
  const { cluster, environments } = session;
  const store = session.store.run(state.id);
  const { project, artifactDir } = await store.manifest();
  if (!state.halt) await claimArtifactDir(session, artifactDir, state.id, state.epoch);
  const ticket = await store.issue({ kind: 'start', state });
  await Promise.all([environments.save(ticket, session.env), store.share()]);
  const summary = summarise(program, state);
  let sent = 0;
  try {
    await cluster.call(async (client) => {
      const { registerSearchAttributes } = await import('../engine/client.ts');
      const searchable = !cluster.isOutside || (await registerSearchAttributes(client));
      const attributes = { pipeline: program.name, project, status: 'running' };
      sent++;
      await client.workflow.start(WORKFLOW_TYPE, {
        workflowId: state.id,
        taskQueue: state.workspace.queue,
        args: [{ ticket, searchable } satisfies RunInput],
        // A worker that dies in a workflow task holds the run up for this long.
        workflowTaskTimeout: '5 seconds',
        memo: { [SUMMARY_MEMO]: summary },
        staticSummary: `${program.name} in ${project}`,
        typedSearchAttributes: Object.entries(searchable ? attributes : {}).map(([key, value]) => ({
          key: { name: SEARCH_ATTRIBUTES[key as keyof typeof attributes], type: 'KEYWORD' },
          value,
        })),
      });
    });
    const want = await wantOfWorker(session, { ...summary, steps: [] }).catch(() => undefined);
    if (want) session.notify(want);
  } catch (error) {
    const isTaken = isNamed(error, 'WorkflowExecutionAlreadyStartedError');
    // After a repeated call, the live execution may be our own.
    if (!isTaken || sent === 1) await Promise.all([environments.remove(ticket), store.revoke(ticket)]);
    if (!isTaken) throw error;
  }
}
