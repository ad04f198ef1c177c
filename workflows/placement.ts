import {
  CancellationScope,
  condition,
  isCancellation,
  sleep,
  TimeoutFailure,
  type ActivityFailure,
  type ApplicationFailure,
} from '@temporalio/workflow';
import { MAIN_SPACE, newerOf, spaceOf, SUPERSEDED, type Holder, type Space } from '../src/program/fleet.ts';
import type { Report, StepCall } from '../src/program/messages.ts';
import type { Workspace } from '../src/program/state.ts';
import { claiming, onHolder, releasing, type StepActivity } from './activity-proxies.ts';

const MAX_SILENCES = 3;

/** Sends each step of a run that can move to the worker that holds its files, and finds another when that one is lost. */
export function createPlacement(workspace: () => Workspace, keep: (name: string, space: Space | undefined) => void) {
  const [claims, leaving, working] = [new Set<string>(), new Set<number>(), new Map<string, number>()];
  const space = (name: string): Space => workspace().spaces?.[name] ?? {};
  /** The spaces that fill a slot on their worker. */
  const slots = new Map<string, { run: string; holder: Holder }>();
  let fence = 0;

  function giveUp(name: string, holder: Holder) {
    if (space(name).holder?.fence === holder.fence)
      keep(name, { ...space(name), holder: undefined, lastFence: holder.fence });
  }

  /** It is not cancelled with the step that began it: others may be waiting for it too. */
  async function claim(run: string, name: string, pool: string) {
    claims.add(name);
    try {
      const { lastFence = 0 } = space(name);
      fence = Math.max(Date.now(), fence + 1, lastFence + 1);
      const holder = await claiming(pool).claim({ run, space: name, fence, lastFence });
      keep(name, { ...space(name), holder });
    } catch {
      await sleep('2 seconds');
    } finally {
      claims.delete(name);
    }
  }

  async function holderFor(call: StepCall, name: string): Promise<Holder> {
    const pool = (call.node.kind !== 'gate' && call.node.queue) || (workspace().pool ?? '');
    for (;;) {
      const { holder } = space(name);
      if (holder?.pools.includes(pool) && !leaving.has(holder.fence)) return holder;
      if (holder) {
        await condition(() => !working.get(name));
        giveUp(name, holder);
        continue;
      }
      if (!claims.has(name)) void CancellationScope.nonCancellable(() => claim(call.run, name, pool));
      await condition(() => !claims.has(name));
    }
  }

  async function send(call: StepCall, name: string, holder: Holder, activity: StepActivity): Promise<Report> {
    const spaces = Object.fromEntries([MAIN_SPACE, call.lane ?? MAIN_SPACE].map((each) => [each, space(each)]));
    working.set(name, (working.get(name) ?? 0) + 1);
    slots.set(name, { run: call.run, holder });
    try {
      const report = await onHolder(call, holder)[activity]({ ...call, workspace: { ...call.workspace, spaces } });
      for (const [each, footing] of Object.entries(report.footings ?? {})) {
        // A footing for another space than the step's own is that of an item that has just been opened.
        if (!footing || each !== name) keep(each, footing ? { footing } : undefined);
        else keep(name, { ...space(name), footing: newerOf(space(name).footing, footing) });
      }
      if (report.leaving) leaving.add(holder.fence);
      return report;
    } finally {
      working.set(name, (working.get(name) ?? 1) - 1);
      if (leaving.has(holder.fence) && !working.get(name)) giveUp(name, holder);
    }
  }

  const cutOff = ({ run, id, attempt, lane }: StepCall): Report => ({
    run,
    step: id,
    attempt,
    lane,
    kind: 'fault',
    cause: 'interrupted',
  });

  return {
    /** A step whose worker is lost part-way was cut off, so it is tried again, or asked about, as any other would be. */
    async run(call: StepCall, activity: StepActivity): Promise<Report> {
      const name = spaceOf(call);
      let [begunOn, silences] = [undefined as Holder | undefined, 0];
      for (;;) {
        const holder = begunOn ?? (await holderFor(call, name));
        try {
          return await send(call, name, holder, activity);
        } catch (error) {
          if (isCancellation(error)) throw error;
          const { cause } = error as ActivityFailure;
          const isUntaken = cause instanceof TimeoutFailure && cause.timeoutType === 'SCHEDULE_TO_START';
          if (!isUntaken) begunOn = holder;
          // A frozen worker's open polls still take tasks, of which it then says nothing.
          silences = cause instanceof TimeoutFailure && !cause.lastHeartbeatDetails ? silences + 1 : 0;
          if (isUntaken || silences >= MAX_SILENCES || (cause as ApplicationFailure | undefined)?.type === SUPERSEDED)
            giveUp(name, holder);
          else if (!(cause instanceof TimeoutFailure)) await sleep('2 seconds');
          if (begunOn && space(name).holder?.fence !== begunOn.fence) return cutOff(call);
        }
      }
    },

    /** Frees the slot of each space that none of these calls works in. */
    rest(calls: StepCall[]) {
      for (const [name, { run, holder }] of slots) {
        if (calls.some((call) => spaceOf(call) === name)) continue;
        slots.delete(name);
        releasing(holder)
          .release({ run, space: name })
          .catch(() => {});
      }
    },

    async stop(call: StepCall): Promise<Report> {
      const [name, { holder }] = [spaceOf(call), space(spaceOf(call))];
      return holder ? send(call, name, holder, 'stopStep').catch(() => cutOff(call)) : cutOff(call);
    },
  };
}

export type Placement = ReturnType<typeof createPlacement>;
