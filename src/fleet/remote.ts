import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { GatewalkError } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import { emptyTree, gitIn, GitError, withoutRepository, type Git } from '../workspace/git.ts';
import { ENGINE_IDENTITY } from '../workspace/lanes.ts';

const LOGS = 'refs/gatewalk/runs';
const FETCH_TRIES = 3;

export const logRef = (run: string, log: string) => `${LOGS}/${run}/${log}`;
export const filesRef = (run: string, name: string) => `refs/gatewalk/files/${run}/${name}`;

/** Thrown when the remote cannot be reached, or will not take a push. Its message has no password in it. */
export class RemoteError extends GatewalkError {}

export const withoutPassword = (text: string) =>
  text.replace(/(https?:\/\/)[^/\s@]*@/g, '$1').replace(/(:\/\/[^/\s:@]*):[^/\s@]*@/g, '$1@');

/** The fleet's git remote, with a bare repository in the home that holds what has been fetched from it. */
export function openRemote(home: string, given: string, shell: Environment) {
  const url = /:/.test(given) ? given : resolve(given);
  const dir = join(home, 'fleet.git');
  const env = { ...withoutRepository(shell), GIT_TERMINAL_PROMPT: '0' };
  let made: Promise<Git> | undefined;

  async function make() {
    await mkdir(dir, { recursive: true });
    if (!existsSync(join(dir, 'config'))) await gitIn(dir, env)(['init', '--quiet', '--bare', '--template=']);
    return gitIn(dir, { ...env, GIT_DIR: dir });
  }
  const cache = () => (made ??= make());

  const reach = (git: Git, args: string[]) =>
    git(args, { GIT_TERMINAL_PROMPT: '0' }).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw new RemoteError(withoutPassword(`GATEWALK_REMOTE (${url}) failed: ${error.said}`));
    });

  /** Two processes that fetch one ref at once meet at its lock, hence the tries. */
  async function fetch(pattern: string, tries = 1): Promise<void> {
    try {
      await reach(await cache(), [
        'fetch',
        '--quiet',
        '--no-tags',
        '--no-write-fetch-head',
        '--',
        url,
        `+${pattern}:${pattern}`,
      ]);
    } catch (error) {
      if (tries >= FETCH_TRIES) throw error;
      await sleep(100 * tries);
      await fetch(pattern, tries + 1);
    }
  }

  /** Only a fast-forward is taken, unless `flags` say otherwise. That is what fences off a worker that was replaced. */
  const push = (from: Git, commit: string, ref: string, ...flags: string[]) =>
    reach(from, [
      'push',
      '--quiet',
      '--no-verify',
      '--no-follow-tags',
      '--recurse-submodules=no',
      ...flags,
      '--',
      url,
      `${commit}:${ref}`,
    ]);

  return {
    url,
    dir,
    env,
    push,
    fetchFiles: (run: string) => fetch(filesRef(run, '*')),

    async list(...patterns: string[]) {
      const lines = (await reach(await cache(), ['ls-remote', '--', url, ...patterns])).split('\n').filter(Boolean);
      return lines.map((line) => ({ commit: line.replace(/\t.*/, ''), ref: line.replace(/.*\t/, '') }));
    },

    /** The latest commit of each log of one run, or of all, by run and log. */
    async fetchLogs(only?: string) {
      const prefix = only ? `${LOGS}/${only}` : LOGS;
      await fetch(`${prefix}/*`);
      const runs = new Map<string, Record<string, string>>();
      for (const line of (
        await (
          await cache()
        )(['for-each-ref', '--format=%(objectname)/%(refname:lstrip=3)', prefix])
      ).split('\n')) {
        const [commit, run, log] = line.split('/');
        if (commit && run && log) runs.set(run, { ...runs.get(run), [log]: commit });
      }
      return runs;
    },

    /** A log is a chain of commits with no files. Each one's message is a line of text. */
    async *readLog(tips: string[], seen: string[]): AsyncGenerator<string> {
      const args = [
        'log',
        '--reverse',
        '--date-order',
        '--no-show-signature',
        '--format=%B',
        ...tips,
        '--not',
        ...seen,
      ];
      const child = spawn('git', args, { cwd: dir, env: (await cache()).env, stdio: ['ignore', 'pipe', 'ignore'] });
      const closed = once(child, 'close');
      for await (const line of createInterface({ input: child.stdout })) if (line) yield line;
      if ((await closed)[0] !== 0) throw new GatewalkError(`git could not read a run's log in ${dir}`);
    },

    async appendToLog(ref: string, parent: string | undefined, line: string): Promise<string> {
      const git = await cache();
      const file = join(dir, `message-${randomUUID()}`);
      await writeFile(file, line);
      const args = [
        'commit-tree',
        '--no-gpg-sign',
        '-F',
        file,
        ...(parent ? ['-p', parent] : []),
        await emptyTree(git),
      ];
      const commit = await git(args, ENGINE_IDENTITY).finally(() => rm(file));
      await push(git, commit, ref);
      await git.maybe(['update-ref', ref, commit]);
      return commit;
    },
  };
}

export type Remote = ReturnType<typeof openRemote>;
