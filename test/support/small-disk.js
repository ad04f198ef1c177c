// A real file system that a test can fill. It takes Linux, and the right to mount.
import { execFileSync, spawnSync } from 'node:child_process';
import { rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from './scratch.js';

/** Gives nothing where a tmpfs cannot be mounted. */
export function mountSmallDisk() {
  const dir = scratchDir();
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=128m,mode=0700', 'tmpfs', dir]).status !== 0) {
    rmdirSync(dir);
    return undefined;
  }
  const filler = join(dir, 'filler');
  const fillScript = `cat /dev/zero >> '${filler}' 2> /dev/null || true`;
  return {
    dir,
    fillScript,
    fill: () => execFileSync('sh', ['-c', fillScript]),
    free: () => rmSync(filler, { force: true }),
    unmount() {
      execFileSync('umount', ['--lazy', dir]);
      rmdirSync(dir);
    },
  };
}

export function canMount() {
  const disk = mountSmallDisk();
  disk?.unmount();
  return disk !== undefined;
}
