/** The task queue that all of a fleet's workers share, for runs that can move. */
export const FLEET_QUEUE = 'gatewalk';
export const DEFAULT_POOL = 'default';
export const MAIN_SPACE = '';
/** The type of the failure with which a worker says that a space is no longer its own. */
export const SUPERSEDED = 'Superseded';

/** Where the workers that have a capability take on new work. */
export const poolQueue = (pool: string) => `gatewalk-pool-${pool}`;

/** One working tree of a run that can move: its own, or an item's. */
export interface Space {
  holder?: Holder;
  /** The fence of the holder that was last given up. Should that worker come back, its files still count. */
  lastFence?: number;
  footing?: Footing;
}

export interface Holder {
  /** The worker's own task queue. */
  queue: string;
  host: string;
  pools: string[];
  /** Rises with each claim. The remote takes nothing more from a lower one. */
  fence: number;
}

/** A space as its last finished step left it, which is what another worker restores. */
export interface Footing {
  tree: string;
  head: string;
  /** The holder's fence and clock, which put the footings of steps that ended together in order. */
  order: [fence: number, at: number];
  /** Set if it seems to hold a secret, and so is on its worker alone. */
  withheld?: boolean;
  /** The commit that the run's branch has at the remote. */
  published?: string;
}

export interface Claim {
  run: string;
  space: string;
  fence: number;
  lastFence?: number;
}

/** What a fleet's worker adds to a step's report. */
export interface Placed {
  /** By space. `null` is an item's that has been merged. */
  footings?: Record<string, Footing | null>;
  /** The worker is shutting down, and should be given nothing more. */
  leaving?: boolean;
}

/** The steps that make and merge an item's worktree work in the run's own. */
export const spaceOf = ({ lane, node }: { lane?: string; node: { kind: string; exclusive?: boolean } }) =>
  lane === undefined || node.exclusive ? MAIN_SPACE : lane;

export const newerOf = (a: Footing | undefined, b: Footing | undefined) =>
  !a || (b && (b.order[0] - a.order[0] || b.order[1] - a.order[1]) >= 0) ? b : a;

export const WITHHELD =
  "The run's files seem to hold a secret, so they are only in the worktree on its worker. `gatewalk logs` names the line. Have a step take it out, or fetch the files from there.";
