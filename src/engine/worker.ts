import { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Dependencies } from '../../activities/dependencies.ts';
import { createActivities } from '../../activities/index.ts';
import { builtFile } from '../store/package.ts';
import type { Target } from './target.ts';

/** Steps that may work at once. Each costs the worker little: the work is in its shim. */
const STEP_SLOTS = 500;

/** On SIGINT or SIGTERM its `run()` lets go of working steps and returns. Another worker picks them up. */
export async function createWorker(target: Target, queue: string, dependencies: Dependencies) {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
    },
  });
  return Worker.create({
    connection: await NativeConnection.connect(target.connection),
    namespace: target.namespace,
    taskQueue: queue,
    dataConverter: { payloadCodecs: [target.codec] },
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: createActivities(dependencies),
    maxConcurrentActivityTaskExecutions: STEP_SLOTS,
    maxCachedWorkflows: 100,
    // The defaults leave a run idle for 10 s after a worker dies, and bring a cancellation after 4.
    stickyQueueScheduleToStartTimeout: '1 second',
    maxHeartbeatThrottleInterval: '1 second',
  });
}
