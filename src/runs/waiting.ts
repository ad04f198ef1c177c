import { FLEET_QUEUE } from '../program/fleet.ts';
import { isLive, type RunSummary } from '../program/summary.ts';
import type { Session } from './session.ts';

/** On an outside cluster: what a live run is waiting for, if that is a worker. */
export async function wantOfWorker({ cluster, fleet, home }: Session, { status, worker, steps }: RunSummary) {
  if (!cluster.isOutside || !isLive(status)) return undefined;
  const { hasWorker } = await import('../engine/client.ts');
  if (await cluster.call((client) => hasWorker(client, worker.queue))) {
    const isUnplaced = worker.queue === FLEET_QUEUE && !worker.host && steps.length > 0;
    return isUnplaced ? `It waits for a worker of the queue "${worker.pool}" that has a free slot.` : undefined;
  }
  if (worker.queue === FLEET_QUEUE) return 'No worker is polling, so the run waits. Start one with: gatewalk worker';
  const where = worker.queue === home.queue ? 'this GATEWALK_HOME' : 'the GATEWALK_HOME that it was started from';
  return `No worker is polling, so the run waits. ${fleet ? 'It works in place, and cannot move. ' : ''}Start one with ${where}: gatewalk worker`;
}
