import { randomBytes } from 'node:crypto';
import { chmod, mkdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { GatewalkError, messageOf } from '../program/errors.ts';
import { releaseReserveIfFull } from './disk.ts';
import { once } from './files.ts';
import { homeDir } from './home-dir.ts';

export interface Home {
  dir: string;
  /** Its runs' task queue. A worker with another home could not read their files, so it must not be given their steps. */
  queue: string;
  /** Signs what the embedded engine puts into Temporal. */
  secret: string;
}

/** Makes the home on first use, and keeps it closed to other accounts. */
export async function openHome(dir = homeDir()): Promise<Home> {
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const { uid, mode } = await stat(dir);
    if (uid !== process.getuid?.()) throw new Error('it belongs to another account');
    if (mode & 0o077) await chmod(dir, 0o700);
    await releaseReserveIfFull(dir);
    const { queue, secret } = await once(join(dir, 'identity.json'), () => ({
      version: 1,
      queue: `gatewalk-${randomBytes(4).toString('hex')}`,
      secret: randomBytes(32).toString('hex'),
    }));
    return { dir: await realpath(dir), queue, secret };
  } catch (cause) {
    throw new GatewalkError(`Cannot keep runs in ${dir}: ${messageOf(cause)}. Set GATEWALK_HOME to another folder.`, {
      cause,
    });
  }
}
