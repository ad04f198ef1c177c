import { realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { Compiled } from '../pipeline/compile.ts';
import { GatewalkError } from '../program/errors.ts';
import { orNothing } from '../program/or-nothing.ts';
import type { Repository, Site } from '../program/site.ts';
import type { RunContext } from '../program/specs.ts';
import { findProgram } from '../store/programs.ts';
import { isFile } from '../store/read-text.ts';
import { branchOf, gitIn, listPaths, withoutRepository, type Git } from '../workspace/git.ts';
import {
  type Checkout,
  findCheckout,
  installed,
  isSmallerThan,
  REGENERATED,
  settledHead,
  uncommitted,
  untrackedFiles,
} from '../workspace/inspect.ts';
import { unpushedCommits } from '../workspace/secret-scan.ts';
import { historyOf } from '../workspace/workspace.ts';
import type { Session } from './session.ts';

/** Outside git a snapshot is a copy, so only a folder of a project's size gets one. */
const OUTSIDE_GIT_LIMIT = { files: 50_000, bytes: 500 * 2 ** 20 };
const MAX_SLUG = 40;

const inside = (top: string, paths: string[]) =>
  paths.map((path) => relative(top, path)).filter((path) => path && !/^\.\.(?:\/|$)/.test(path));

/** As after `gatewalk run > run.log`. Such a file grows during every step, and is not the step's doing. */
const ownOutputFiles = () =>
  ['/dev/fd/1', '/dev/fd/2'].filter(isFile).flatMap((link) => orNothing(() => realpathSync(link)) ?? []);

/** Decides where a run works, and refuses a checkout that it could not work from. A worktree's branch is made here. */
export async function planSite(session: Session, id: string, projectDir: string, compiled: Compiled): Promise<Site> {
  const { context, artifactDir } = compiled;
  const checkout = await findCheckout(projectDir, session.env);
  const commits = context.guards.commitBoundary;
  if (!checkout && commits) {
    throw new GatewalkError(
      `${context.ships.commit ? 'A commit stage' : 'A worktree'} needs a git repository, and ${projectDir} is not in one.`,
    );
  }
  if (!checkout)
    return { kind: 'in_place', dir: projectDir, repository: await ownRepository(session, id, projectDir, compiled) };

  const { git, prefix } = checkout;
  const [copied, packages] = await Promise.all([untrackedFiles(checkout, context.project.copy), installed(checkout)]);
  const uncaptured = [...copied, ...packages, ...inside(git.cwd, [artifactDir, session.home.dir, ...ownOutputFiles()])];
  const repository: Repository = {
    root: git.cwd,
    checkout: git.cwd,
    prefix,
    within: commits ? '' : prefix,
    uncaptured,
    copied,
  };
  if (!commits) return { kind: 'in_place', dir: projectDir, repository };

  const head = await settledHead(git);
  const [loose] = await Promise.all([uncommitted(git, uncaptured), requireIdentity(git, context)]);
  const start = { fork: head.commit, branch: branchOf(head), base: context.project.base ?? branchOf(head) };
  const ahead = context.ships.pr
    ? (await unpushedCommits(git, context.project.remote, head.commit, head.commit)).length
    : 0;
  if (ahead > 0)
    session.notify(
      `The pull request will also publish ${ahead} of your commits that ${context.project.remote} does not have yet.`,
    );
  if (context.workspace === 'in_place') {
    refuseInPlace(loose, start, context);
    return { kind: 'in_place', dir: projectDir, repository: { ...repository, start } };
  }
  if (loose.length > 0)
    session.notify(`The run starts from HEAD, without your uncommitted changes to ${listPaths(loose, 5)}.`);
  const root = join(session.store.run(id).workspaceDir(), 'files', basename(git.cwd));
  // A fleet's worker makes the branch in a repository of its own.
  const name = branchName(id, compiled);
  const branch = session.fleet ? name : await createBranch(checkout, name, id, head.commit);
  return {
    kind: 'worktree',
    dir: join(root, prefix),
    repository: { ...repository, root, uncaptured: copied, start: { ...start, branch } },
  };
}

/** Takes back the branch of a run that never started. */
export async function abandonSite({ env, fleet }: Session, { kind, repository }: Site) {
  const branch = repository?.start?.branch;
  if (kind === 'worktree' && branch && !fleet)
    await historyOf(repository, env).maybe(['branch', '--delete', '--force', branch]);
}

function refuseInPlace(loose: string[], { branch, base }: NonNullable<Repository['start']>, { ships }: RunContext) {
  if (loose.length > 0) {
    throw new GatewalkError(
      `A run that commits in place must start clean, or it would commit your changes to ${listPaths(loose, 5)}. ` +
        'Commit or stash them, or run with --workspace worktree.',
    );
  }
  if (ships.pr && (branch === undefined || branch === base)) {
    throw new GatewalkError(
      'A pull request needs a branch of its own. Run with --workspace worktree, or switch to one and set "base" in gatewalk.yaml.',
    );
  }
}

async function requireIdentity(git: Git, { ships }: RunContext) {
  if (ships.commit && (await git.maybe(['var', 'GIT_COMMITTER_IDENT'])) === undefined) {
    throw new GatewalkError(
      'git does not know who you are, so it could not commit. Set user.name and user.email with git config.',
    );
  }
}

function branchName(id: string, { context, program }: Compiled) {
  const slugOf = (text = '') =>
    text
      .slice(0, 1000)
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^-/, '')
      .slice(0, MAX_SLUG)
      .replace(/-$/, '');
  const name = slugOf(program.name) || 'run';
  const values: Record<string, string> = { id, pipeline_name: name, slug: slugOf(context.variables.task) || name };
  return context.project.commit.branch.replace(/\{(\w+)\}/g, (_, key: string) => values[key] ?? '');
}

/** It writes no configuration, so runs that start together do not meet at git's lock on that. */
async function createBranch({ git }: Checkout, name: string, id: string, commit: string) {
  const create = (branch: string) => git(['branch', '--no-track', '--', branch, commit]).then(() => branch);
  return create(name).catch(() => create(`${name}-${id}`));
}

async function ownRepository(
  { env, store, home, notify }: Session,
  id: string,
  dir: string,
  { context, artifactDir }: Compiled,
) {
  const gitDir = join(store.run(id).workspaceDir(), 'git');
  const hasGit = findProgram('git', env) !== null;
  if (!hasGit || !(await isSmallerThan(dir, OUTSIDE_GIT_LIMIT, [home.dir, artifactDir]))) {
    const why = hasGit ? `${dir} is outside git and too large to copy` : 'git is not on PATH';
    if (context.needs.snapshots)
      throw new GatewalkError(`"${context.needs.snapshots}" cannot be held to its files, because ${why}.`);
    notify(`The run takes no snapshots, because ${why}. It will have no diff.`);
    return undefined;
  }
  await mkdir(join(gitDir, 'info'), { recursive: true });
  await gitIn(gitDir, withoutRepository(env))(['init', '--quiet', '--bare', '--template=']);
  await writeFile(join(gitDir, 'info', 'exclude'), [...REGENERATED, '.env', '.env.*'].join('\n'));
  return {
    root: dir,
    checkout: dir,
    prefix: '',
    gitDir,
    within: '',
    uncaptured: inside(dir, [artifactDir, home.dir, ...ownOutputFiles()]),
    copied: [],
  };
}
