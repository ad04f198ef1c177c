import { once } from 'node:events';
import { createServer } from 'node:http';
import { Runtime, Worker, type SlotSupplier, type ActivitySlotInfo } from '@temporalio/worker';
import type { Dependencies } from '../../activities/dependencies.ts';
import { createOutsideActivities } from '../../activities/outside.ts';
import { createCapacity, type Capacity } from '../fleet/capacity.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { FLEET_QUEUE, poolQueue } from '../program/fleet.ts';
import type { Target } from './target.ts';
import { connectWorkers } from './worker.ts';

export interface WorkerSettings {
  slots: number;
  pools: string[];
  transcripts: boolean;
  /** How long working steps may go on after the worker is told to stop. */
  drainMs: number;
  /** Each is `HOST:PORT`. */
  metrics?: string;
  health?: string;
}

interface Surroundings {
  target: Target;
  queue: string;
  dependencies: Dependencies;
  fleet?: Fleet;
  /** Throws unless the cluster answers. */
  ping(): Promise<unknown>;
  onReady(): void;
  stop: Promise<unknown>;
  /** Settles if the working steps are then not to be waited for. */
  hurry: Promise<unknown>;
}

/** Each open poll of a worker that freezes swallows a task, which is then lost for seconds. */
const FEW_POLLS = { maxConcurrentWorkflowTaskPolls: 2, maxConcurrentActivityTaskPolls: 3 };

/** Asks the pool for one more run only while a slot is free, so that a queue goes to whichever worker is done first. */
function whileFree(capacity: Capacity): SlotSupplier<ActivitySlotInfo> {
  const turns = new EventTarget();
  let isAsking = false;
  return {
    type: 'custom',
    async reserveSlot(_, signal) {
      try {
        while (isAsking) await once(turns, 'over', { signal });
        isAsking = true;
        await capacity.untilFree(signal);
        return {};
      } catch (error) {
        // The SDK logs any error but the signal's own reason.
        signal.throwIfAborted();
        throw error;
      }
    },
    tryReserveSlot: () => null,
    markSlotUsed() {},
    releaseSlot() {
      isAsking = false;
      turns.dispatchEvent(new Event('over'));
    },
  };
}

/** Serves an outside cluster until told to stop. It then takes nothing new, and lets its working steps finish. */
export async function runOutsideWorker(settings: WorkerSettings, around: Surroundings) {
  const { slots, pools, transcripts, drainMs, metrics, health } = settings;
  const { target, queue, dependencies, fleet } = around;
  const { connection, serve } = await connectWorkers(target, { metrics, shutdownSignals: [] });
  const capacity = createCapacity(slots);
  const meter = createMeter(capacity);
  let isLeaving = false;
  const { activities, stopSteps } = createOutsideActivities({
    dependencies,
    capacity,
    fleet,
    pools,
    transcripts,
    isLeaving: () => isLeaving,
    onReport: meter,
  });
  const fixed = { type: 'fixed-size', numSlots: 2 } as const;
  const workers = await Promise.all([
    ...[queue, ...(fleet ? [FLEET_QUEUE] : [])].map((each) =>
      serve(each, activities, { shutdownGraceTime: drainMs, ...FEW_POLLS }),
    ),
    ...(fleet ? pools : []).map((pool) =>
      Worker.create({
        ...connection,
        taskQueue: poolQueue(pool),
        activities: { claim: activities.claim },
        maxHeartbeatThrottleInterval: '1 second',
        shutdownGraceTime: drainMs,
        tuner: {
          activityTaskSlotSupplier: whileFree(capacity),
          workflowTaskSlotSupplier: fixed,
          localActivityTaskSlotSupplier: fixed,
          nexusTaskSlotSupplier: fixed,
        },
      }),
    ),
  ]);
  const isWell = async () =>
    !isLeaving &&
    workers.every((worker) => worker.getState() === 'RUNNING') &&
    (await around.ping().then(
      () => true,
      () => false,
    ));
  const probe = health ? await serveHealth(health, isWell) : undefined;
  const running = Promise.all(workers.map((worker) => worker.run()));
  around.onReady();
  await Promise.race([running, around.stop]);
  isLeaving = true;
  for (const worker of workers) worker.shutdown();
  void around.hurry.then(stopSteps);
  await running.finally(() => probe?.close());
}

async function serveHealth(address: string, isWell: () => Promise<boolean>) {
  const { hostname, port } = new URL(`tcp://${address}`);
  const server = createServer((_, response) => {
    void isWell().then((well) => response.writeHead(well ? 200 : 503).end(well ? 'ok\n' : 'not serving\n'));
  });
  await once(server.listen(Number(port), hostname.replace(/^\[|\]$/g, '')), 'listening');
  return server;
}

/** Gatewalk's own figures, beside those of Temporal's SDK. */
function createMeter(capacity: Capacity): Parameters<typeof createOutsideActivities>[0]['onReport'] {
  const meter = Runtime.instance().metricMeter;
  const steps = meter.createCounter('gatewalk_steps', undefined, 'Steps that have ended, by kind and result');
  const spent = meter.createCounter('gatewalk_spent_microdollars', undefined, 'What agents have cost');
  const gauges = Object.entries({
    gatewalk_slots: () => capacity.slots,
    gatewalk_slots_in_use: capacity.inUse,
    gatewalk_agents_working: () => capacity.agents.activeCount,
    gatewalk_agents_waiting: () => capacity.agents.pendingCount,
  }).map(([name, read]) => [meter.createGauge(name, 'int'), read] as const);
  const update = () => gauges.forEach(([gauge, read]) => gauge.set(read()));
  update();
  setInterval(update, 1000).unref();
  return ({ node }, report) => {
    steps.add(1, { kind: node.kind, result: report.kind === 'fault' ? report.cause : 'outcome' });
    spent.add(Math.round((report.spend?.usd ?? 0) * 1e6));
  };
}
