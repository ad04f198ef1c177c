import { join } from 'node:path';
import { detectProject } from '../pipeline/detect.ts';
import type { Environment } from '../store/environments.ts';
import { libraryPath } from '../store/package.ts';
import { readText } from '../store/read-text.ts';
import { findCheckout } from '../workspace/inspect.ts';
import { filesUnder, writerFor, type Change, type Target } from './init/changes.ts';
import { openConfig, writeConfig, type Findings } from './init/config.ts';
import { EXAMPLE, writeExample } from './init/example.ts';
import { registerServer } from './init/mcp-config.ts';
import { detectBase, detectCopied } from './init/repository.ts';

export type { Change, Target };

export interface InitResult {
  projectDir: string;
  dryRun: boolean;
  /** What the project's files suggest. A key that its configuration has already is not changed. */
  detected: Findings;
  files: Change[];
  next: { command: string; why: string }[];
}

/** Sets a project up. It only adds: no file, and no key of one, is replaced. */
export async function initProject(target: Target, env: Environment = process.env): Promise<InitResult> {
  const writer = writerFor(target);
  const existing = openConfig(writer.dir);
  const checkout = await findCheckout(writer.dir, env);
  const [base, copied = []] = checkout
    ? await Promise.all([detectBase(checkout.git, existing.config.remote), detectCopied(checkout)])
    : [];
  const detected = {
    ...detectProject(writer.dir),
    base,
    copy: copied.filter((path) => !/^\.env(?:\.[^/]*)?$/.test(path)),
  };

  const hasChecks = writeConfig(writer, existing, detected);
  const hasExample = writeExample(writer, hasChecks);
  for (const name of filesUnder(libraryPath('skills')))
    writer.create(join('.claude/skills', name), readText(libraryPath('skills', name)));
  registerServer(writer);

  const next = [
    hasChecks && {
      command: 'gatewalk verify',
      why: 'see that the checks pass before an agent is held to them',
    },
    hasExample && {
      command: `gatewalk run ${EXAMPLE} "a small task"`,
      why: 'try it; --dry-run only shows the prompts',
    },
    { command: 'gatewalk examples --list', why: 'see the shipped pipelines' },
    { command: '/gatewalk-run', why: 'run one from a new session of Claude Code' },
  ].filter((step) => step !== false);
  return { projectDir: writer.dir, dryRun: target.dryRun ?? false, detected, files: writer.changes, next };
}
