import { copyFile, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Fleet } from '../fleet/fleet.ts';
import { filesRef, withoutPassword } from '../fleet/remote.ts';
import type { Compiled, Launch } from '../pipeline/compile.ts';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { DEFAULT_POOL } from '../program/fleet.ts';
import type { Manifest } from '../program/record.ts';
import type { Site } from '../program/site.ts';
import { isFile } from '../store/read-text.ts';
import { gitIn, listPaths, withoutRepository, type Git } from '../workspace/git.ts';
import { describeSecrets, scanHistory } from '../workspace/secret-scan.ts';
import type { Session } from './session.ts';

type Place = Pick<Manifest, 'site' | 'projectDir' | 'fleet'>;

/** Readies a run for the fleet. One in a worktree gets a site that any worker can make, and its commits go to the remote. */
export async function placeInFleet(
  session: Session,
  fleet: Fleet,
  id: string,
  launch: Launch,
  compiled: Compiled,
  site: Site,
) {
  const { repository } = site;
  const home = session.home.queue;
  if (site.kind !== 'worktree' || !repository?.start) {
    if (compiled.queue)
      throw new UsageError('A run in place stays on this machine, so it has no queue. Use --workspace worktree.');
    return { place: { site, projectDir: launch.projectDir, fleet: { home } } as Place, paths: [] };
  }
  if (launch.artifactDir)
    throw new UsageError('A run that can move keeps its artifacts with it. Leave out --artifact-dir.');
  const git = gitIn(repository.checkout, withoutRepository(session.env));
  const { fork, branch = id } = repository.start;
  const theirs = await fleet.remote.list('refs/heads/*', filesRef('*', 'base'));
  const secrets = await scanHistory(
    git,
    fork,
    [...new Set(theirs.map(({ commit }) => commit))],
    await twinsOf(git, fleet.remote.url),
  );
  if (secrets.length > 0)
    throw new GatewalkError(
      `The run would push your commits to GATEWALK_REMOTE. ${describeSecrets(secrets)}\nIf they are only in old commits and may be shared, push those there yourself.`,
    );
  await fleet.remote.push(git, fork, filesRef(id, 'base'));
  if (repository.copied.length > 0)
    session.notify(`Files that git does not track stay on this machine: ${listPaths(repository.copied, 5)}.`);

  const store = session.store.run(id);
  const isTaken = theirs.some(({ ref }) => ref === `refs/heads/${branch}`);
  const start = { ...repository.start, branch: isTaken ? `${branch}-${id}` : branch };
  const moved = { ...repository, checkout: join(store.workspaceDir(), 'git'), uncaptured: [], copied: [], start };
  const gitConfig = await configOf(git, compiled.context.project.remote);
  const place: Place = {
    site: { ...site, repository: moved },
    projectDir: site.dir,
    fleet: { home, pool: compiled.queue ?? DEFAULT_POOL, gitConfig },
  };
  const inRun = (path: string) => path.slice(fleet.replica(id).dir.length + 1);
  const paths: [string, string][] = [[`${launch.projectDir}/`, `${inRun(site.dir)}/`]];
  const { plan } = launch.variables;
  if (plan && isFile(plan)) {
    const copy = join(compiled.artifactDir, 'given', basename(plan));
    await mkdir(join(copy, '..'), { recursive: true });
    await copyFile(plan, copy);
    paths.push([plan, inRun(copy)]);
  }
  return { place, paths };
}

/** The checkout's own names for the fleet's remote. */
async function twinsOf(git: Git, url: string) {
  const lines = (await git.maybe(['config', '--get-regexp', '^remote\\..*\\.url$']))?.split('\n') ?? [];
  return lines.flatMap((line) => (line.endsWith(` ${url}`) ? line.replace(/^remote\.|\.url .*/g, '') : []));
}

/** The run commits as the person who started it, and opens its pull request at their remote. */
async function configOf(git: Git, remote: string) {
  const [author, url] = await Promise.all([
    git.maybe(['var', 'GIT_AUTHOR_IDENT']),
    git.maybe(['remote', 'get-url', remote]),
  ]);
  const [, name, email] = /^(.*) <(.*)>/.exec(author ?? '') ?? [];
  const entries = Object.entries({
    'user.name': name,
    'user.email': email,
    [`remote.${remote}.url`]: url && withoutPassword(url),
  });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}
