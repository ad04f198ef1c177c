import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import type { Dependencies } from '../../activities/dependencies.ts';
import { createActivities } from '../../activities/index.ts';
import { builtFile } from '../store/package.ts';
import type { Target } from './target.ts';

/** Steps that may work at once. Each costs the worker little: the work is in its shim. */
const STEP_SLOTS = 500;

/** Call it once in a process. `metrics` is the `HOST:PORT` at which to serve Prometheus. */
export async function connectWorkers(
  target: Target,
  { metrics, ...runtime }: { metrics?: string; shutdownSignals?: [] } = {},
) {
  Runtime.install({
    ...runtime,
    logger: new DefaultLogger('ERROR'),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
      ...(metrics && { metrics: { prometheus: { bindAddress: metrics } } }),
    },
  });
  const connection = {
    connection: await NativeConnection.connect(target.connection),
    namespace: target.namespace,
    dataConverter: { payloadCodecs: [target.codec] },
  };
  const serve = (queue: string, activities: object, more?: Partial<WorkerOptions>) =>
    Worker.create({
      ...connection,
      taskQueue: queue,
      workflowBundle: { codePath: builtFile('workflow-bundle.js') },
      activities,
      maxConcurrentActivityTaskExecutions: STEP_SLOTS,
      maxCachedWorkflows: 100,
      // The defaults leave a run idle for 10 s after a worker dies, and bring a cancellation after 4.
      stickyQueueScheduleToStartTimeout: '1 second',
      maxHeartbeatThrottleInterval: '1 second',
      ...more,
    });
  return { connection, serve };
}

/** On SIGINT or SIGTERM its `run()` lets go of working steps and returns. Another worker picks them up. */
export async function createWorker(target: Target, queue: string, dependencies: Dependencies) {
  return (await connectWorkers(target)).serve(queue, createActivities(dependencies));
}
