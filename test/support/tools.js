import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/gatewalk.cjs');
export const CACHE = join(ROOT, 'node_modules/.cache/gatewalk');
/** Holds `node`, `git`, `temporal`, `tmux`, `ps`, `sqlite3`, `chromium` and `docker-compose`. */
export const TOOLS = join(CACHE, 'tools');
/** Holds the pinned `claude`. The machine's own is never used. */
export const AGENT_CLIS = join(ROOT, 'test/clis/node_modules/.bin');

/** The path of a program from conda-forge, installed on first use. */
export function fromConda(name, packageName) {
  const prefix = join(CACHE, packageName.replace('=', '-'));
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  if (!existsSync(join(prefix, 'bin', name)))
    execFileSync('micromamba', [...args, packageName], { stdio: ['ignore', 2, 2] });
  return join(prefix, 'bin', name);
}
