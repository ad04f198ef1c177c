import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { usesOutsideCluster } from '../engine/target.ts';
import type { Host } from '../pipeline/compilation.ts';
import { findProgram } from '../store/programs.ts';
import { withoutRepository } from '../workspace/git.ts';

/** Answers the compiler's questions about the project's repository and this machine. */
export function hostOf(projectDir: string, env = process.env): Host {
  function git(...args: string[]) {
    const { status, stdout } = spawnSync('git', args, {
      cwd: projectDir,
      env: withoutRepository(env),
      encoding: 'utf8',
    });
    return status === 0 ? stdout : undefined;
  }
  return {
    isCommitted(file) {
      const path = `./${relative(projectDir, realpathSync(file))}`;
      const committed = git('rev-parse', '--verify', '--quiet', `HEAD:${path}`);
      return committed !== undefined && committed === git('hash-object', '--', path);
    },
    cannotPublish(remote) {
      if (git('remote', 'get-url', remote) === undefined)
        return { why: `the repository has no remote "${remote}"`, fix: 'Add it, or set "remote" in gatewalk.yaml.' };
      // On an outside cluster it is the worker that needs it.
      if (usesOutsideCluster(env) || findProgram('gh', env)) return undefined;
      return { why: "GitHub's gh is not on PATH", fix: 'Install it, and run: gh auth login' };
    },
  };
}
