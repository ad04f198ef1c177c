import { mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './tools.js';

/** Stands in for GitHub: a local remote, and a `gh` that keeps the pull requests in a file. */
export function createHub(world) {
  const dir = mkdtempSync(join(world.root, 'hub-'));
  const [state, remote] = [join(dir, 'pulls'), join(dir, 'remote.git')];
  symlinkSync(join(ROOT, 'test/support/gh.js'), join(dir, 'gh'));
  return {
    env: { PATH: `${dir}:${world.env.PATH}`, GH_STATE: state },
    attach(project) {
      project.git('init', '--quiet', '--bare', remote);
      project.git('remote', 'add', 'origin', remote);
      return { remote, pulls: () => readFileSync(state, 'utf8').trim().split('\n').map(JSON.parse) };
    },
  };
}
