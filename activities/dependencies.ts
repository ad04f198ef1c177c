import type { Environments } from '../src/store/environments.ts';
import type { Store } from '../src/store/store.ts';

export interface Dependencies {
  store: Store;
  environments: Environments;
  /** True on an outside cluster, whose own access control decides who may answer a gate. */
  trustsSignals: boolean;
}
