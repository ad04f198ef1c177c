import { basename, join } from 'node:path';
import { type Git, gitIn, ignoredPaths } from '../../workspace/git.ts';
import { REGENERATED, type Checkout } from '../../workspace/inspect.ts';

const MAIN = ['main', 'master', 'trunk'];
const INTEGRATION = ['develop', 'development', 'dev', 'integration'];
const ABANDONED_AFTER_SECONDS = 90 * 24 * 3600;

export interface Base {
  branch: string;
  why: string;
}

/**
 * The branch that work is merged into. Where that is an integration branch, the main one trails it, and a review against the
 * main one would cover everybody's work since the last release.
 */
export async function detectBase(git: Git, remote: string): Promise<Base | undefined> {
  const [shared, local] = await Promise.all([tipsIn(git, `refs/remotes/${remote}/`), tipsIn(git, 'refs/heads/')]);
  // A pull request cannot aim at a branch that only this clone has.
  const tips = shared.size > 0 ? shared : local;
  const head = shared.get('HEAD')?.target.replace(`refs/remotes/${remote}/`, '');
  const [main, mainTip] =
    [...(head ? [head] : []), ...MAIN].flatMap((name) =>
      tips.has(name) ? [[name, tips.get(name)] as const] : [],
    )[0] ?? [];
  const usual =
    main === undefined
      ? undefined
      : { branch: main, why: main === head ? `the default branch of ${remote}` : 'the main branch' };
  if (main && INTEGRATION.includes(main)) return usual;

  const gitFlow = await git.maybe(['config', 'gitflow.branch.develop']);
  for (const branch of [...(gitFlow ? [gitFlow] : []), ...INTEGRATION]) {
    const tip = tips.get(branch);
    if (!tip) continue;
    if (!mainTip) return { branch, why: 'the integration branch' };
    const counts = await git(['rev-list', '--count', '--left-right', '--no-merges', `${mainTip.ref}...${tip.ref}`]);
    const [behind = 0, ahead = 0] = counts.split('\t').map(Number);
    if (ahead >= behind && mainTip.time - tip.time < ABANDONED_AFTER_SECONDS)
      return { branch, why: `the integration branch, ${ahead > 0 ? `${ahead} ahead of` : 'level with'} ${main}` };
  }
  return usual;
}

async function tipsIn(git: Git, prefix: string) {
  const lines = await git(['for-each-ref', '--format=%(refname) %(committerdate:unix) %(symref)', prefix]);
  const tips = lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [ref = '', time, target = ''] = line.split(' ');
      return [ref.slice(prefix.length), { ref, time: Number(time), target }] as const;
    });
  return new Map(tips);
}

const LOCAL_SETTINGS = [
  /^\.env(?:\.[\w.-]+)?$/,
  /^(?:\.npmrc|\.dev\.vars|local\.properties|local_settings\.py|master\.key|database\.yml)$/,
  /^(?:google-services\.json|GoogleService-Info\.plist|appsettings\.Development\.json)$/,
  /(?:^|[.-])local\.(?:json|ya?ml|toml|py|php|properties|[cm]?[jt]s)$/,
];
const NOT_FOR_AGENTS = /(?:^|[./_-])(?:prod|production|staging|bak|backup|old)(?:$|[./_-])|^\.(?:claude|vscode|idea)\//;

/** The ignored files that hold a developer's own settings, without which the project may not run in a worktree. */
export async function detectCopied({ git, prefix }: Checkout): Promise<string[]> {
  const ignored = await ignoredPaths(gitIn(join(git.cwd, prefix), git.env));
  return ignored.filter(
    (path) =>
      /^[\p{L}\p{N}_@ ./-]+(?<!\/)$/u.test(path) &&
      LOCAL_SETTINGS.some((pattern) => pattern.test(basename(path))) &&
      !NOT_FOR_AGENTS.test(path) &&
      !path.split('/').some((folder) => REGENERATED.includes(folder)),
  );
}
