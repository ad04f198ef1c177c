import type { Environment, Environments } from '../src/store/environments.ts';
import type { Store } from '../src/store/store.ts';

export interface Dependencies {
  store: Store;
  environments: Environments;
  /** True on an outside cluster, whose own access control decides who may answer a gate. */
  trustsSignals: boolean;
  /** What a `gatewalk` command that a step starts needs, to reach this same engine. */
  engineEnv: Environment & { GATEWALK_HOME: string };
}
