import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { GatewalkError } from '../program/errors.ts';
import { MAIN_SPACE, WITHHELD, type Claim, type Footing } from '../program/fleet.ts';
import type { Script } from '../program/site.ts';
import { stopLaunches } from '../shim/launcher.ts';
import { shortDigestOf } from '../store/digest.ts';
import { createOnce, ifMissing, listFolder, readJson } from '../store/files.ts';
import { laneOf } from '../workspace/lanes.ts';
import { worktreeExists } from '../workspace/removal.ts';
import { remakeWorktree } from '../workspace/revival.ts';
import { historyOf, openWorkspace } from '../workspace/workspace.ts';
import type { Fleet } from './fleet.ts';
import type { Tip } from './replica.ts';

/** Thrown when another worker has claimed the space. */
export class SpaceLostError extends Error {}

/** One working tree of a run, as this worker has it. */
export async function openSpace(fleet: Fleet, run: string, name: string) {
  const [replica, store] = [fleet.replica(run), fleet.local.run(run)];
  const log = name === MAIN_SPACE ? 'main' : `item-${shortDigestOf(name)}`;
  const { repository } = (await store.manifest()).site;
  if (!repository?.start) throw new GatewalkError(`Run ${run} has no worktree, so it cannot move.`);
  const { fork, branch = '' } = repository.start;
  const main = { run, repository, privateDir: store.workspaceDir() };
  const workspace = openWorkspace(name === MAIN_SPACE ? main : laneOf(main, name), fleet.remote.env);
  const history = historyOf(repository, fleet.remote.env);
  /** Holds the fence under which the files here are the space's, and the steps that have begun on them. */
  const dir = join(replica.dir, 'fleet', log);
  const stepFile = (step: string) => join(dir, 'steps', shortDigestOf(step));
  const isCurrent = async (fence: number | undefined) =>
    fence !== undefined && (await readJson(join(dir, 'fence'))) === fence;

  async function markCurrent(fence: number | null) {
    await mkdir(dir, { recursive: true });
    await writeFileAtomic(join(dir, 'fence'), JSON.stringify(fence));
  }

  /** Ends the steps that began here and were not reported, and sets their folders aside so that nothing is taken from them. */
  async function abandon() {
    await markCurrent(null);
    for (const file of await listFolder(join(dir, 'steps'))) {
      const step = await readJson<string>(join(dir, 'steps', file));
      if (step === undefined) continue;
      await stopLaunches(store.stepDir(step), Number.MAX_SAFE_INTEGER);
      await rename(store.stepDir(step), `${store.stepDir(step)}.lost-${Date.now()}`).catch(ifMissing);
      await rm(stepFile(step), { force: true });
    }
  }

  return {
    log,
    workspace,
    exists: () => worktreeExists(workspace),
    isCurrent,
    markCurrent,
    abandon,
    begin: (step: string) => createOnce(stepFile(step), JSON.stringify(step)),
    end: (step: string) => rm(stepFile(step), { force: true }),

    /** For `mayFollow`: only the holder writes to a space's log. */
    heldWith: (fence: number) => (tip: Tip | undefined) => {
      if (tip?.fence !== fence || tip.from !== fleet.home.queue) throw new SpaceLostError();
    },

    /** From here on the remote refuses the former holder. If that was this worker, its files and its running step stand. */
    async claim({ fence, lastFence }: Claim) {
      let wasOurs = false;
      await replica.share({
        log,
        fence,
        record: [],
        files: [],
        withArtifacts: false,
        onSecret: 'remove',
        mayFollow(tip) {
          if ((tip?.fence ?? 0) > fence) throw new SpaceLostError();
          wasOurs = tip?.from === fleet.home.queue;
        },
      });
      if (wasOurs && (await isCurrent(lastFence))) await markCurrent(fence);
    },

    /** Makes the files those of the footing. What was here is kept as a snapshot. */
    async restore(
      footing: Footing | undefined,
      setup: string | undefined,
      runOrThrow: (what: string, script: Script) => Promise<void>,
    ) {
      await abandon();
      await fleet.pullFiles(run);
      if (!footing) {
        await history(['update-ref', `refs/heads/${branch}`, fork]);
        return;
      }
      if ((await history.maybe(['cat-file', '-e', footing.tree])) === undefined)
        throw new GatewalkError(`${WITHHELD} The run can go on only with that worker.`);
      const here =
        worktreeExists(workspace) &&
        (await Promise.all([workspace.snapshot(), workspace.git(['rev-parse', 'HEAD'])]).catch(() => []));
      if (here && here[0] === footing.tree && here[1] === footing.head) return;
      if (name === MAIN_SPACE) await history(['update-ref', `refs/heads/${branch}`, footing.head]);
      if (existsSync(workspace.repository.root) && !here) await rm(workspace.repository.root, { recursive: true });
      await remakeWorktree(workspace, name === MAIN_SPACE ? { branch } : { commit: footing.head }, {
        tree: footing.tree,
        setup,
        runOrThrow,
      });
    },
  };
}

export type LocalSpace = Awaited<ReturnType<typeof openSpace>>;
