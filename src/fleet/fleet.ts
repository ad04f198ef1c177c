import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Manifest } from '../program/record.ts';
import type { Environment } from '../store/environments.ts';
import { fileStore } from '../store/file-store.ts';
import type { Home } from '../store/home.ts';
import { gitIn } from '../workspace/git.ts';
import { openRemote } from './remote.ts';
import { openReplica, type Replica } from './replica.ts';

const RUNS_AT_ONCE = 8;

/** Several workers may share a machine. */
export const workerName = ({ queue }: Home) => `${hostname()}/${queue.slice(-4)}`;

/** One home's part in a fleet. With `transcripts`, it takes in those that workers have shared. */
export function openFleet(home: Home, url: string, env: Environment, options: { transcripts: boolean }) {
  const remote = openRemote(home.dir, url, env);
  const local = fileStore(home.dir);
  const replicas = new Map<string, Replica>();
  const oneAtATime = pLimit(1);

  function replica(run: string) {
    const found = replicas.get(run) ?? openReplica(home, remote, run, options);
    replicas.set(run, found);
    return found;
  }

  /** Each run has a repository of its own, so that what its set-up configures reaches no other. They share the fetched objects. */
  async function makeRepository({ site, fleet }: Manifest) {
    const dir = site.repository?.checkout;
    const alternates = join(dir ?? '', 'objects/info/alternates');
    if (!dir || existsSync(alternates)) return;
    await mkdir(dir, { recursive: true });
    const git = gitIn(dir, { ...remote.env, GIT_DIR: dir });
    await git(['init', '--quiet', '--bare', '--template=']);
    for (const [key, value] of Object.entries(fleet?.gitConfig ?? {})) await git(['config', '--', key, value]);
    await writeFile(alternates, join(remote.dir, 'objects'));
  }

  return {
    home,
    remote,
    local,
    replica,

    async pullAll() {
      const [fetchedAt, limit] = [Date.now(), pLimit(RUNS_AT_ONCE)];
      const runs = [...(await remote.fetchLogs())].filter(([run]) => /^[0-9a-f]+$/.test(run));
      await Promise.all(runs.map(([run, latest]) => limit(() => replica(run).takeIn(latest, fetchedAt))));
    },

    /** Brings the commits and snapshots of a run that can move. */
    async pullFiles(run: string) {
      const manifest = await local.run(run).manifest();
      if (!manifest.fleet?.pool) return;
      await remote.fetchFiles(run);
      await oneAtATime(() => makeRepository(manifest));
    },
  };
}

export type Fleet = ReturnType<typeof openFleet>;
