import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, statSync, watch } from 'node:fs';
import { appendFile, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { GatewalkError } from '../program/errors.ts';
import type { Ticket } from '../program/messages.ts';
import type { Manifest, RecordEntry } from '../program/record.ts';
import { digestOf } from './digest.ts';
import { createOnce, highestNumberIn, listFolder, once, readJson } from './files.ts';
import { lineReader, linesBackwards, parseLine } from './line-reader.ts';
import type { EpochClaim, RunStore, Store } from './store.ts';

const RECORD_FILE = 'record.jsonl';

export const newRunId = () => randomBytes(6).toString('hex');

/** Ids and digests arrive through Temporal, and become parts of paths. */
const isHex = (value: unknown): value is string => typeof value === 'string' && /^[0-9a-f]{1,64}$/.test(value);

function hex(value: string) {
  if (!isHex(value)) throw new Error('Not an id');
  return value;
}

export const runDir = (home: string, id: string) => join(home, 'runs', hex(id));

export async function appendToRecord(dir: string, entries: RecordEntry[]) {
  if (entries.length === 0) return;
  // The leading newline keeps an entry apart from one that a crash cut short.
  await appendFile(join(dir, RECORD_FILE), entries.map((entry) => `\n${JSON.stringify(entry)}\n`).join(''));
  // One watch on the folder of all runs then sees it.
  await utimes(dir, new Date(), new Date());
}

function watchFolder(dir: string, listener: (name: string | null) => unknown, signal: AbortSignal) {
  try {
    watch(dir, { signal, persistent: false }, (_, name) => void listener(name)).on('error', () => {});
  } catch {
    // The system has no watches left. Callers also look from time to time.
  }
}

/** A folder for each run, under the owner-only home. */
export function fileStore(home: string): Store {
  const dirOf = (id: string) => runDir(home, id);
  const has = (id: unknown) => isHex(id) && existsSync(join(dirOf(id), 'manifest.json'));
  const ids = async () => (await listFolder(join(home, 'runs'))).filter(has);
  const changedAt = (id: string) => statSync(join(dirOf(id), RECORD_FILE), { throwIfNoEntry: false })?.mtimeMs;
  return {
    ids,
    changedSince: async (time) => (await ids()).filter((id) => (changedAt(id) ?? Infinity) >= time),
    has: async (id) => has(id),
    watch(listener, signal) {
      mkdirSync(join(home, 'runs'), { recursive: true });
      watchFolder(join(home, 'runs'), (id) => isHex(id) && listener(id), signal);
    },
    run: (id) => runStore(id, dirOf(id)),
    artifactDir: (id) => join(dirOf(id), 'artifacts'),
    async create(manifest) {
      await createOnce(join(dirOf(manifest.id), 'manifest.json'), JSON.stringify(manifest));
    },
  };
}

function runStore(id: string, dir: string): RunStore {
  const recordFile = join(dir, RECORD_FILE);
  const ticketFile = (ticket: string) => join(dir, 'tickets', hex(ticket));

  async function required<T>(...parts: string[]): Promise<T> {
    const value = await readJson<T>(join(dir, ...parts));
    if (value === undefined) throw new GatewalkError(`A file of run ${id} is missing: ${join(dir, ...parts)}`);
    return value;
  }

  return {
    manifest: () => required<Manifest>('manifest.json'),
    discard: () => rm(dir, { recursive: true, force: true }),

    refresh: async () => {},
    share: async () => {},

    async put(value) {
      const text = JSON.stringify(value);
      const digest = digestOf(text);
      const path = join(dir, 'blobs', digest);
      if (!existsSync(path)) await createOnce(path, text);
      return digest;
    },
    get: (digest) => required('blobs', hex(digest)),

    append: (happening) => appendToRecord(dir, [{ version: 1, at: Date.now(), ...happening }]),
    recordReader() {
      const read = lineReader(recordFile);
      const seen = new Set<string>();
      return async () => {
        const entries: RecordEntry[] = [];
        for await (const lines of read()) {
          for (const entry of lines.filter(Boolean).map(parseLine) as (RecordEntry | undefined)[]) {
            // An activity that Temporal repeats writes its entry again.
            const key = JSON.stringify({ ...entry, at: 0 });
            if (entry && !seen.has(key)) entries.push(entry);
            seen.add(key);
          }
        }
        return entries;
      };
    },
    async recordSince(isFirst) {
      const entries: RecordEntry[] = [];
      for await (const line of linesBackwards(recordFile)) {
        const entry = line && (parseLine(line) as RecordEntry | undefined);
        if (entry) entries.push(entry);
        if (entry && isFirst(entry)) break;
      }
      return entries.toReversed();
    },
    watch: (listener, signal) => watchFolder(dir, listener, signal),

    async guidance() {
      const names = (await listFolder(join(dir, 'guidance'))).filter((name) => /^\d+-\w+$/.test(name));
      return Promise.all(names.sort().map((name) => required<string>('guidance', name)));
    },
    async guide(text) {
      await createOnce(join(dir, 'guidance', `${Date.now()}-${newRunId()}`), JSON.stringify(text));
    },

    async issue(request) {
      const ticket = randomBytes(16).toString('hex');
      await createOnce(ticketFile(ticket), JSON.stringify({ version: 1, run: id, ...request } satisfies Ticket));
      return ticket;
    },
    ticket: async (ticket) => (isHex(ticket) ? readJson<Ticket>(ticketFile(ticket)) : undefined),
    revoke: (ticket) => rm(ticketFile(ticket), { force: true }),

    claimEpoch: (epoch, claim) => once(join(dir, 'epochs', String(epoch)), () => claim),
    async currentEpoch() {
      const epoch = await highestNumberIn(join(dir, 'epochs'));
      return epoch ? { ...(await required<EpochClaim>('epochs', String(epoch))), epoch } : undefined;
    },

    stepDir: (step) => join(dir, 'steps', ...step.split('/').filter((part) => part !== '..')),
    workspaceDir: () => join(dir, 'workspace'),
  };
}
