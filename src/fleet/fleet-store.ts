import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordEntry } from '../program/record.ts';
import { appendToRecord } from '../store/file-store.ts';
import { ifMissing } from '../store/files.ts';
import type { RunStore, Store } from '../store/store.ts';
import type { Fleet } from './fleet.ts';
import { RemoteError } from './remote.ts';
import type { Parcel } from './replica.ts';

/** How old a copy may be for a reader that is only looking. */
const FRESH_MS = 2000;

export type Writer = Pick<Parcel, 'log' | 'fence' | 'withArtifacts' | 'onSecret' | 'mayFollow'>;

/** The log for what a home writes without holding a run's files. */
export const ownLog = ({ home }: Fleet) => `from-${home.queue}`;

/** A store that reads through to the fleet's remote, and keeps what is written to it until `share` is called. */
export function fleetStore(fleet: Fleet, writer: Writer): Store {
  const { local } = fleet;
  const outboxes = new Map<string, { record: RecordEntry[]; files: Set<string> }>();
  const poll = (pull: () => Promise<unknown>, signal: AbortSignal) => {
    const next = () => setTimeout(() => void (signal.aborted || pull().then(next, next)), FRESH_MS).unref();
    next();
  };

  function run(id: string): RunStore {
    const [base, replica] = [local.run(id), fleet.replica(id)];
    const outbox = outboxes.get(id) ?? { record: [], files: new Set() };
    outboxes.set(id, outbox);
    const orPulled = <T>(read: () => Promise<T>) => read().catch(() => replica.pull().then(read));
    const kept = async <T>(written: Promise<T>, path: (result: T) => string) => {
      const result = await written;
      outbox.files.add(path(result));
      return result;
    };
    return {
      ...base,
      manifest: () => orPulled(base.manifest),
      get: (digest) => orPulled(() => base.get(digest)),
      put: (value) => kept(base.put(value), (digest) => `blobs/${digest}`),
      issue: (request) => kept(base.issue(request), (ticket) => `tickets/${ticket}`),
      claimEpoch: (epoch, claim) => kept(base.claimEpoch(epoch, claim), () => `epochs/${epoch}`),
      async guide(text) {
        await base.guide(text);
        for (const name of (await readdir(join(replica.dir, 'guidance')).catch(ifMissing)) ?? [])
          outbox.files.add(`guidance/${name}`);
      },
      append: async (happening) => void outbox.record.push({ version: 1, at: Date.now(), ...happening }),
      recordReader() {
        const read = base.recordReader();
        return () => replica.pull(FRESH_MS).then(read);
      },
      recordSince: (isFirst) => replica.pull(FRESH_MS).then(() => base.recordSince(isFirst)),
      watch(listener, signal) {
        base.watch(listener, signal);
        poll(() => replica.pull(FRESH_MS), signal);
      },
      async refresh(what) {
        await replica.pull();
        if (what === 'files') await fleet.pullFiles(id);
      },
      async share(more = {}) {
        const [record, files] = [outbox.record.splice(0), [...outbox.files, ...(more.files ?? [])]];
        outbox.files.clear();
        // A run that was started outside the fleet stays in this home.
        if (!(await base.manifest()).fleet) return appendToRecord(replica.dir, record);
        await replica.share({ ...writer, ...more, record, files }).catch((error: unknown) => {
          // It goes with the next push, unless it is what was refused.
          if (error instanceof RemoteError) {
            outbox.record.unshift(...record);
            for (const file of files) outbox.files.add(file);
          }
          throw error;
        });
      },
    };
  }

  return {
    ...local,
    run,
    ids: () => fleet.pullAll().then(local.ids),
    has: async (id) =>
      (await local.has(id)) ||
      (isRunId(id) &&
        (await fleet
          .replica(id)
          .pull()
          .then(() => local.has(id)))),
    async create(manifest) {
      await local.create(manifest);
      run(manifest.id);
      outboxes.get(manifest.id)?.files.add('manifest.json');
    },
    watch(listener, signal) {
      local.watch(listener, signal);
      poll(fleet.pullAll, signal);
    },
  };
}

const isRunId = (id: unknown): id is string => typeof id === 'string' && /^[0-9a-f]{12}$/.test(id);
