import { CancellationScope, sleep } from '@temporalio/workflow';
import type { Handover, Opening, Report, StepCall } from '../src/program/messages.ts';
import { bookkeeping, stepActivities } from './activity-proxies.ts';
import { withinBudget } from './interpreter/budget.ts';
import type { Placement } from './placement.ts';

interface Job {
  call: StepCall;
  scope: CancellationScope;
  /** `idle` jobs (a timer, an open gate) hold nothing that must be waited for. */
  phase: 'idle' | 'working' | 'stopping';
}

const ACTIVITIES = { agent: 'runAgent', command: 'runCommand', action: 'runAction' } as const;

const isExclusive = ({ node }: StepCall) => node.kind !== 'gate' && node.exclusive;
const isQuick = ({ node }: StepCall) => node.kind !== 'gate' && node.quick;
const keyOf = ({ id, attempt }: StepCall) => `${id}@${attempt}`;

/** Keeps Temporal's activities and timers in line with the calls that the interpreter wants. */
export function createDispatcher(onChange: (report?: Report) => void, placement?: Placement, carried?: Handover) {
  const jobs = new Map<string, Job>();
  const openings = new Map(carried?.openings);

  async function perform(job: Job): Promise<Report | undefined> {
    const { call } = job;
    const delay = (call.notBefore ?? 0) - Date.now();
    if (delay > 0) {
      job.phase = 'idle';
      await sleep(delay, { summary: `${call.id}: waiting to try again` });
      // Dispatching may have been held back meanwhile, so the next `reconcile` starts it.
      return undefined;
    }
    if (isQuick(call)) return uncancellable(() => bookkeeping.decide(call));
    if (call.node.kind !== 'gate') {
      const activity = ACTIVITIES[call.node.kind];
      return placement ? placement.run(call, activity) : stepActivities(call)[activity](call);
    }
    const opened = await uncancellable(() => bookkeeping.openGate(call));
    if ('kind' in opened) return opened;
    openings.set(call.id, opened);
    return undefined;
  }

  async function supervise(job: Job) {
    const { call } = job;
    const report = await job.scope
      .run(() => perform(job))
      .catch(() => (job.phase === 'idle' ? undefined : stop(call, placement)));
    jobs.delete(keyOf(call));
    onChange(report && fits(call, report) ? report : undefined);
  }

  function start(call: StepCall) {
    const job: Job = { call, scope: new CancellationScope(), phase: 'working' };
    jobs.set(keyOf(call), job);
    void supervise(job);
  }

  carried?.working.forEach(start);
  return {
    openings: openings as ReadonlyMap<string, Opening>,
    isBusy: () => jobs.size > 0,
    working: () => [...jobs.values()].filter(({ phase }) => phase !== 'idle').map(({ call }) => call),

    /** The next execution attaches to the steps that are under shims here. Any other work, and a fleet's, must end first. */
    handover(): Handover | undefined {
      const all = [...jobs.values()];
      const canGo = all.every(
        ({ call, phase }) => !placement && phase === 'working' && call.node.kind !== 'gate' && !isQuick(call),
      );
      return canGo ? { working: all.map(({ call }) => call), openings: [...openings] } : undefined;
    },

    /** Stops what is no longer wanted. With `hold`, it starts nothing and lets working steps finish. */
    reconcile(wanted: StepCall[], hold: boolean) {
      const keys = new Set(wanted.map(keyOf));
      for (const id of openings.keys()) if (!wanted.some((call) => call.id === id)) openings.delete(id);
      for (const [key, job] of jobs) {
        if (keys.has(key) && !(hold && job.phase === 'idle')) continue;
        if (job.phase === 'working') job.phase = 'stopping';
        job.scope.cancel();
      }
      // A step that is being stopped may still write to the workspace.
      if (hold || [...jobs.values()].some((job) => job.phase === 'stopping')) return;
      const starting = wanted.filter((call) => !jobs.has(keyOf(call)) && !openings.has(call.id));
      for (const call of withinBudget(
        starting,
        [...jobs.values()].map((job) => job.call),
      )) {
        if (isExclusive(call) && [...jobs.values()].some((job) => isExclusive(job.call))) continue;
        start(call);
      }
    },
  };
}

const uncancellable = <T>(work: () => Promise<T>) => CancellationScope.nonCancellable(work);

/**
 * A cancelled activity only lets go of its shim, and after a crash none may be attending it at all.
 * So stopping is an activity of its own, which also brings back what the step had spent or finished.
 */
async function stop(call: StepCall, placement?: Placement): Promise<Report> {
  if (call.node.kind === 'gate' || isQuick(call)) return blocked(call);
  return uncancellable(() => placement?.stop(call) ?? stepActivities(call).stopStep(call)).catch(() => blocked(call));
}

/** Anyone who can reach Temporal can complete an activity. Such a result is dropped, and the step is attended again. */
const fits = (call: StepCall, { run, step, attempt }: Report) =>
  run === call.run && step === call.id && attempt === call.attempt;

const blocked = ({ run, id, attempt }: StepCall): Report => ({
  run,
  step: id,
  attempt,
  kind: 'fault',
  cause: 'blocked',
});
