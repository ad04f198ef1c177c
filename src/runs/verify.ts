import { readConfig } from '../pipeline/config.ts';
import { createSources } from '../pipeline/sources.ts';
import { UsageError } from '../program/errors.ts';
import { hasErrors, InvalidPipelineError } from '../program/problem.ts';
import { suggest } from '../templates/suggest.ts';
import { findBase } from '../workspace/base.ts';
import { captureOnce, withoutTrace } from '../workspace/capture.ts';
import { listPaths, untrackedPaths } from '../workspace/git.ts';
import { type Checkout, findCheckout, installed } from '../workspace/inspect.ts';
import { describeSecrets, scanChanges } from '../workspace/secret-scan.ts';
import { findProject } from './project.ts';
import { runHere } from './worktrees.ts';

const SECRETS = 'secrets';

export interface Verification {
  name: string;
  passed: boolean;
  durationMs: number;
  covers?: string;
  /** What it found, or what it printed. */
  output: string;
  /** About files that it has made, and that git does not ignore. */
  advice?: string;
}

export interface VerifyOptions {
  projectDir?: string;
  /** The scan covers what differs from this. Default: the configuration's `base`, else the remote's main branch, else HEAD. */
  base?: string;
}

/** Runs the project's checks and the secret scan, or the named ones, on the files as they are. It needs no engine. */
export async function* verify(names: string[], options: VerifyOptions): AsyncGenerator<Verification> {
  const projectDir = findProject(options.projectDir);
  const sources = createSources();
  const config = readConfig(projectDir, sources);
  if (hasErrors(sources.problems())) throw new InvalidPipelineError(sources.problems());
  const checkout = await findCheckout(projectDir, process.env);

  const checks = new Map<string, () => Promise<{ passed: boolean; output: string }>>();
  if (checkout) checks.set(SECRETS, () => scan(checkout, options.base ?? config.base, config.remote));
  for (const [name, text] of Object.entries(config.checks)) {
    checks.set(checks.has(name) ? `${name} (check)` : name, async () => {
      const { code, how, output } = await runHere({ text, cwd: projectDir }, process.env);
      const { setup } = config.worktree;
      const advice =
        code !== 0 &&
        setup &&
        /not found|No module named|Cannot find module/.test(output) &&
        `If its tools are not installed yet, run: ${setup}`;
      return { passed: code === 0, output: [`It ${how}.`, output, advice].filter(Boolean).join('\n') };
    });
  }
  const unknown = names.find((name) => !checks.has(name));
  if (unknown) throw new UsageError(`The project has no check "${unknown}".${suggest(unknown, checks.keys())}`);
  if (checks.size === 0)
    throw new UsageError(
      `There is nothing to verify: ${projectDir} has no checks in gatewalk.yaml, and is not in git.`,
    );
  const untracked = async () => (checkout ? untrackedPaths(checkout.git) : []);
  let before = new Set(await untracked());
  for (const [name, check] of checks) {
    if (names.length > 0 && !names.includes(name)) continue;
    const start = Date.now();
    const result = { name, ...(await check()), durationMs: Date.now() - start };
    const after = await untracked();
    const made = after.filter((path) => !before.has(path));
    before = new Set(after);
    const advice = `It made ${listPaths(made, 5)}. Add that to .gitignore, or the shipped pipelines will stop to ask.`;
    yield { ...result, advice: made.length > 0 ? advice : undefined };
  }
}

async function scan(checkout: Checkout, base: string | undefined, remote: string) {
  const [{ from, name }, uncaptured] = await Promise.all([findBase(checkout.git, base, remote), installed(checkout)]);
  const secrets = await withoutTrace(checkout.git, async (git) =>
    scanChanges(git, from, await captureOnce(git, { within: checkout.prefix, uncaptured, copied: [] })),
  );
  return {
    passed: secrets.length === 0,
    covers: `changes since ${name}`,
    output: secrets.length > 0 ? describeSecrets(secrets) : '',
  };
}
