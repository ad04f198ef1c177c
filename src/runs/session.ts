import { openCluster, type Cluster } from '../engine/cluster.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Via } from '../program/messages.ts';
import { fullDisk } from '../store/disk.ts';
import { savedEnvironments, workerEnvironments, type Environment, type Environments } from '../store/environments.ts';
import { fileStore } from '../store/file-store.ts';
import { openHome, type Home } from '../store/home.ts';
import type { Store } from '../store/store.ts';

/** What a front end holds while it works with runs. Opening one starts nothing. */
export interface Session {
  home: Home;
  store: Store;
  cluster: Cluster;
  environments: Environments;
  /** Set on an outside cluster whose workers share a git remote. */
  fleet?: Fleet;
  /** The environment that runs started from here are given. */
  env: Environment;
  /** Recorded with what a person does through it. */
  via: Via;
  /** Tells the user something that is not the command's result. */
  notify(message: string): void;
}

export async function openSession(notify: Session['notify'], via: Via = 'cli'): Promise<Session> {
  const { env } = process;
  const home = await openHome();
  const problem = fullDisk(home.dir);
  if (problem) notify(problem);
  const cluster = openCluster(home, env, notify);
  const environments = cluster.isOutside ? workerEnvironments(env) : savedEnvironments(home.dir);
  const session = { home, store: fileStore(home.dir), cluster, environments, env, via, notify };
  if (!cluster.isOutside || !env.GATEWALK_REMOTE) return session;
  const [{ openFleet }, { fleetStore, ownLog }] = await Promise.all([
    import('../fleet/fleet.ts'),
    import('../fleet/fleet-store.ts'),
  ]);
  const fleet = openFleet(home, env.GATEWALK_REMOTE, env, { transcripts: true });
  return {
    ...session,
    fleet,
    store: fleetStore(fleet, { log: ownLog(fleet), withArtifacts: true, onSecret: 'refuse' }),
  };
}
