import { own } from '../program/own.ts';
import { allOf } from '../program/scripts.ts';
import type { Compilation } from './compilation.ts';
import { namedCheck } from './config.ts';
import type { Place } from './sources.ts';

const NO_CHECKS =
  'The project has no checks, so nothing will be tested. Add them to gatewalk.yaml, as in: checks: { test: npm test }';

/** The script of one of the project's checks, or of `all`. */
export function scriptOfCheck(
  name: string,
  at: Place,
  { config, host, found }: Compilation,
): { script?: string; lack?: string } {
  const isAll = name.toLowerCase() === 'all' && own(config.checks, name) === undefined;
  const script = isAll ? allOf(config.checks) : namedCheck(config, name, at);
  if (script && config.isDetected) {
    const { checks, worktree } = config;
    const setup = worktree.setup ? `, after ${worktree.setup} in a new worktree` : '';
    found.notices.add(
      `The project's checks seem to be: ${Object.values(checks).join('; ')}${setup}. To change that: gatewalk init`,
    );
  }
  return isAll && !script ? { script: 'exit 1', lack: host && NO_CHECKS } : { script };
}
