import { Context } from '@temporalio/activity';
import type { Capacity } from '../src/fleet/capacity.ts';
import { fleetStore, ownLog } from '../src/fleet/fleet-store.ts';
import { workerName, type Fleet } from '../src/fleet/fleet.ts';
import { openSpace } from '../src/fleet/spaces.ts';
import { spaceOf, type Claim, type Holder } from '../src/program/fleet.ts';
import type { Report, StepCall } from '../src/program/messages.ts';
import { stopLaunches } from '../src/shim/launcher.ts';
import type { Dependencies } from './dependencies.ts';
import { runFleetStep, throwAsSuperseded } from './fleet-step.ts';
import { createActivities, quietly, type Around } from './index.ts';

const HEARTBEAT_MS = 1000;

export interface WorkerOptions {
  dependencies: Dependencies;
  capacity: Capacity;
  /** Absent on a cluster whose one worker shares its home with the CLI. */
  fleet?: Fleet;
  pools: string[];
  transcripts: boolean;
  isLeaving: () => boolean;
  onReport(call: StepCall, report: Report): void;
}

const slotOf = ({ run, space }: Pick<Claim, 'run' | 'space'>) => `${run}/${space}`;

async function withHeartbeats<T>(work: () => Promise<T>) {
  const context = Context.current();
  // With a detail, so that the workflow can tell a task that was begun from one that a frozen worker swallowed.
  const beat = () => context.info.isLocal || context.heartbeat(true);
  beat();
  const timer = setInterval(beat, HEARTBEAT_MS);
  return work().finally(() => clearInterval(timer));
}

/** The activities of a worker on an outside cluster: those of any other, within its slots and in step with the fleet. */
export function createOutsideActivities(options: WorkerOptions) {
  const { dependencies, capacity, fleet, pools, transcripts } = options;
  const working = new Set<StepCall>();

  /** For work that needs no files, or whose run is bound to this machine: any worker may add to a run's store. */
  async function synced<T>(run: string, work: (dependencies: Dependencies) => Promise<T>, isStep = false): Promise<T> {
    if (!fleet) return work(dependencies);
    const store = fleetStore(fleet, { log: ownLog(fleet), withArtifacts: isStep, onSecret: 'remove' });
    if (!(await store.has(run))) return work(dependencies);
    await store.run(run).refresh();
    const timer = setTimeout(
      () =>
        void store
          .run(run)
          .share()
          .catch(() => {}),
      HEARTBEAT_MS,
    );
    const result = await work({ ...dependencies, store }).finally(() => clearTimeout(timer));
    await store.run(run).share();
    return result;
  }

  const around: Around = {
    bookkeeping: (run, work) => withHeartbeats(() => synced(run, work)),
    step: (call, work, isStop) =>
      withHeartbeats(async () => {
        const inSlot = (given: Dependencies) =>
          call.node.kind !== 'agent' || isStop
            ? work(given)
            : capacity.agents(() =>
                Context.current().cancellationSignal.aborted ? Context.current().cancelled : work(given),
              );
        const attend = () =>
          fleet && call.workspace.pool
            ? runFleetStep(call, { fleet, dependencies, transcripts, isStop, isLeaving: options.isLeaving }, (store) =>
                inSlot({ ...dependencies, store }),
              )
            : synced(call.run, inSlot, true);
        working.add(call);
        const report = await capacity
          .during(slotOf({ run: call.run, space: spaceOf(call) }), attend)
          .finally(() => working.delete(call));
        options.onReport(call, report);
        return { ...report, leaving: options.isLeaving() || undefined };
      }),
  };

  async function claim(asked: Claim): Promise<Holder> {
    if (!fleet) throw new Error('This worker has no GATEWALK_REMOTE');
    await fleet.replica(asked.run).pull();
    await (await openSpace(fleet, asked.run, asked.space)).claim(asked).catch(throwAsSuperseded);
    return { queue: fleet.home.queue, host: workerName(fleet.home), pools, fence: asked.fence };
  }

  const activities = {
    ...createActivities(dependencies, around),
    claim: (asked: Claim) => quietly(withHeartbeats(() => capacity.during(slotOf(asked), () => claim(asked)))),
    release: async (asked: Pick<Claim, 'run' | 'space'>) => capacity.free(slotOf(asked)),
  };
  /** Each then reports that it was cut off. */
  const stopSteps = () =>
    Promise.allSettled(
      [...working].map(({ run, id, attempt }) => stopLaunches(dependencies.store.run(run).stepDir(id), attempt)),
    );
  return { activities, stopSteps };
}

export type OutsideActivities = ReturnType<typeof createOutsideActivities>['activities'];
