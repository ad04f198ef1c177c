import { existsSync } from 'node:fs';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { GatewalkError } from '../program/errors.ts';
import type { RecordEntry } from '../program/record.ts';
import { appendToRecord, runDir } from '../store/file-store.ts';
import { readJson } from '../store/files.ts';
import type { Home } from '../store/home.ts';
import { artifactLedger } from './artifacts.ts';
import { contentOf, localBytes, withoutSecrets, type LogEntry } from './entry.ts';
import { logRef, RemoteError, type Remote } from './remote.ts';

const MAX_FILE_BYTES = 50 * 2 ** 20;
const PUSH_TRIES = 3;
/** A log comes from other machines, and its paths become paths here. */
const SHAREABLE =
  /^(?:manifest\.json$|(?:blobs|tickets|epochs|guidance|reports|artifacts|steps)\/)(?!(?:.*\/)?\.\.(?:\/|$))/s;

/** Where a log ends, and who wrote that. */
export type Tip = { commit: string } & Pick<LogEntry, 'from' | 'fence'>;

/** What is to be added to one of a run's logs. */
export interface Parcel {
  log: string;
  fence?: number;
  record: RecordEntry[];
  files: string[];
  made?: Record<string, string>;
  withArtifacts: boolean;
  onSecret: 'refuse' | 'remove';
  paths?: LogEntry['paths'];
  /** Throws if it may not follow this. */
  mayFollow?(tip: Tip | undefined): void;
}

/**
 * This home's copy of a run's store. Every writer has a log of its own at the remote, and a copy is the sum of them.
 * The record takes an entry only once the remote has, so it never holds the word of a worker that was replaced.
 */
export function openReplica(home: Home, remote: Remote, run: string, { transcripts }: { transcripts: boolean }) {
  const dir = runDir(home.dir, run);
  const tipsFile = join(dir, 'fleet', 'tips.json');
  const ledger = artifactLedger(dir);
  const oneAtATime = pLimit(1);
  const tips = async () => (await readJson<Record<string, Tip>>(tipsFile)) ?? {};
  let [pulledAt, sharedAt] = [0, 0];

  async function write(path: string, bytes: Buffer | string) {
    await mkdir(dirname(join(dir, path)), { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(dir, path), bytes, { fsync: false });
  }

  async function takeIn(latest: Record<string, string> = {}) {
    const known = await tips();
    const moved = Object.entries(latest).filter(([log, commit]) => known[log]?.commit !== commit);
    if (moved.length === 0) return;
    const [record, writtenAt] = [[] as RecordEntry[], new Map<string, number>()];
    let manifest: Buffer | string | undefined;
    const next = { ...known };
    for await (const line of remote.readLog(
      moved.map(([, commit]) => commit),
      moved.flatMap(([log]) => known[log]?.commit ?? []),
    )) {
      const { version, at, log, from, fence, files, paths, ...entry } = JSON.parse(line) as LogEntry;
      if (version !== 1) throw new GatewalkError(`Run ${run} was written by a newer Gatewalk. Upgrade this one.`);
      for (const [path, content] of Object.entries(files)) {
        const isWanted = SHAREABLE.test(path) && (transcripts || !path.startsWith('steps/'));
        const isHere = (from === home.queue || !path.startsWith('artifacts/')) && existsSync(join(dir, path));
        if (!isWanted || isHere || at < (writtenAt.get(path) ?? 0)) continue;
        writtenAt.set(path, at);
        if (path === 'manifest.json') manifest = localBytes(path, content, paths, dir);
        else await write(path, localBytes(path, content, paths, dir));
      }
      record.push(...entry.record);
      next[log] = { commit: latest[log] ?? '', from, fence };
    }
    await mkdir(dirname(tipsFile), { recursive: true, mode: 0o700 });
    await ledger.settle(await ledger.stampsOf([...writtenAt.keys()].filter((path) => path.startsWith('artifacts/'))));
    // Last, since a run is listed once it has this.
    if (manifest) await write('manifest.json', manifest);
    await finish(
      record.sort((a, b) => a.at - b.at),
      next,
    );
  }

  async function finish(record: RecordEntry[], next: Record<string, Tip>) {
    await appendToRecord(dir, record);
    await write('fleet/tips.json', JSON.stringify(next));
  }

  async function pull() {
    const startedAt = Date.now();
    await takeIn((await remote.fetchLogs(run)).get(run));
    pulledAt = startedAt;
  }

  async function pack(path: string, onSecret: Parcel['onSecret']) {
    if ((await stat(join(dir, path))).size <= MAX_FILE_BYTES)
      return [[path, await withoutSecrets(path, contentOf(await readFile(join(dir, path))), onSecret)] as const];
    if (path.startsWith('steps/')) return [];
    throw new GatewalkError(
      `${join(dir, path)} is over ${MAX_FILE_BYTES / 2 ** 20} MB, which is too large to share with the fleet.`,
    );
  }

  async function share(parcel: Parcel, tries = 1): Promise<void> {
    const { log, fence, record, withArtifacts, onSecret, paths = [] } = parcel;
    const changed = async () => (withArtifacts ? ledger.changed() : {});
    // An artifact that has since been replaced elsewhere is replaced here too, and so is not sent.
    if (tries > 1 || Object.keys(await changed()).length > 0) await pull();
    const [known, artifacts] = await Promise.all([tips(), changed()]);
    parcel.mayFollow?.(known[log]);
    // A step that was judged before a crash does not store its words again.
    const mentioned = (JSON.stringify(record).match(/\b[0-9a-f]{64}\b/g) ?? []).map((digest) => `blobs/${digest}`);
    const wanted = [...new Set([...parcel.files, ...mentioned, ...Object.keys(artifacts)])].filter((path) =>
      existsSync(join(dir, path)),
    );
    if (wanted.length + record.length === 0 && !parcel.made && known[log]?.fence === fence) return;
    const files: LogEntry['files'] = Object.fromEntries(
      Object.entries(parcel.made ?? {}).map(([path, text]) => [path, { text }]),
    );
    for (const path of wanted) Object.assign(files, Object.fromEntries(await pack(path, onSecret)));
    const entry: LogEntry = {
      version: 1,
      at: Date.now(),
      log,
      from: home.queue,
      fence,
      record,
      files,
      paths: [...paths, [dir, '']],
    };
    try {
      // These two end a line for the reader, and JSON leaves them as they are.
      const line = JSON.stringify(entry).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
      const commit = await remote.appendToLog(logRef(run, log), known[log]?.commit, line);
      await finish(record, { ...known, [log]: { commit, from: home.queue, fence } });
      await ledger.settle(artifacts);
    } catch (error) {
      if (!(error instanceof RemoteError) || tries >= PUSH_TRIES) throw error;
      await share(parcel, tries + 1);
    }
  }

  return {
    dir,
    tips,
    /** Unless it was done within that time. Callers that wait their turn together share one fetch. */
    pull: (withinMs = 0) => {
      const since = Date.now() - withinMs;
      return oneAtATime(() => (pulledAt > since ? undefined : pull()));
    },
    /** For logs that have just been fetched. */
    takeIn: (latest: Record<string, string>, fetchedAt: number) =>
      oneAtATime(async () => {
        if (pulledAt >= fetchedAt || sharedAt >= fetchedAt) return;
        await takeIn(latest);
        pulledAt = fetchedAt;
      }),
    share: (parcel: Parcel) => oneAtATime(() => share(parcel).finally(() => (sharedAt = Date.now()))),
  };
}

export type Replica = ReturnType<typeof openReplica>;
