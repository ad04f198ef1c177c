import { once } from 'node:events';
import { join } from 'node:path';
import { checkNamespace, registerSearchAttributes } from '../engine/client.ts';
import { runOutsideWorker, type WorkerSettings } from '../engine/outside-worker.ts';
import { outsideTarget } from '../engine/target.ts';
import { openFleet, workerName } from '../fleet/fleet.ts';
import { UsageError } from '../program/errors.ts';
import { DEFAULT_POOL } from '../program/fleet.ts';
import { identify, isAlive } from '../shim/processes.ts';
import { keepReserve } from '../store/disk.ts';
import { fileStore } from '../store/file-store.ts';
import { takeOver } from '../store/files.ts';
import type { Session } from './session.ts';

const NO_REMOTE = 'Set GATEWALK_REMOTE to a git remote that the workers share.';

/** Serves runs on an outside cluster. SIGINT or SIGTERM drains it, and a second one stops its working steps. */
export async function runWorker({ home, env, cluster, environments, notify }: Session, settings: WorkerSettings) {
  if (!cluster.isOutside)
    throw new UsageError('A worker joins an outside cluster: set TEMPORAL_ADDRESS. The embedded engine has its own.');
  const fleet = env.GATEWALK_REMOTE ? openFleet(home, env.GATEWALK_REMOTE, env, { transcripts: false }) : undefined;
  if (!fleet && (settings.pools.length > 0 || settings.transcripts))
    throw new UsageError(`--queue and --transcripts are for a fleet. ${NO_REMOTE}`);
  const pools = settings.pools.length > 0 ? settings.pools : [DEFAULT_POOL];
  const self = identify(process.pid);
  if (self && !(await takeOver(join(home.dir, 'workers'), self, isAlive)))
    throw new UsageError(`Another worker is using ${home.dir}. Give this one a GATEWALK_HOME of its own.`);
  await Promise.all([cluster.call(registerSearchAttributes), fleet?.remote.list('HEAD')]);

  const signalled = () => Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const stop = signalled().then(() =>
    notify('Taking no new work, and waiting for the steps that are working. Another signal stops them.'),
  );
  keepReserve(home.dir);
  await runOutsideWorker(
    { ...settings, pools },
    {
      target: await outsideTarget(env),
      queue: home.queue,
      fleet,
      dependencies: {
        store: fileStore(home.dir),
        environments,
        trustsSignals: true,
        engineEnv: { ...env, GATEWALK_HOME: home.dir },
      },
      ping: () => cluster.call(checkNamespace),
      onReady: () =>
        notify(
          fleet
            ? `The worker ${workerName(home)} is polling ${pools.join(', ')}, with ${settings.slots} slots.`
            : `The worker is polling for the runs of ${home.dir} alone. ${NO_REMOTE}`,
        ),
      stop,
      hurry: stop.then(signalled),
    },
  );
}
