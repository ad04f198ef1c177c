import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { GatewalkError, messageOf } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import { findProgram } from '../store/programs.ts';

export const TEMPORAL_VERSION = '1.7.0';

const RELEASES = 'https://github.com/temporalio/cli/releases/download';
const TIMEOUT_MS = 10 * 60_000;
const run = promisify(execFile);

/** Installs the pinned `temporal` as the file `target`, whole or not at all. */
export async function installTemporal(target: string, env: Environment, notify: (message: string) => void) {
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, env)).find(Boolean);
  const releases = env.GATEWALK_TEMPORAL_RELEASES || RELEASES;
  notify(`Installing Temporal ${TEMPORAL_VERSION} from ${conda ? 'conda-forge' : releases}. This happens once.`);
  await mkdir(dirname(target), { recursive: true });
  const scratch = await mkdtemp(`${target}-install-`);
  try {
    await rename(conda ? await fromConda(conda, scratch, env) : await fromRelease(releases, scratch), target);
  } catch (cause) {
    const why = (cause as { stderr?: string }).stderr?.trim().slice(-500) || messageOf((cause as Error).cause ?? cause);
    throw new GatewalkError(`Could not install Temporal: ${why}\nPut its "temporal" command on PATH, and try again.`, {
      cause,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fromConda(conda: string, scratch: string, env: Environment) {
  const prefix = join(scratch, 'prefix');
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await run(conda, [...args, `temporalio-cli=${TEMPORAL_VERSION}`], {
    env: { ...env, CONDA_PKGS_DIRS: join(scratch, 'packages') },
    timeout: TIMEOUT_MS,
  });
  return join(prefix, 'bin', 'temporal');
}

async function fromRelease(releases: string, scratch: string) {
  async function download(name: string) {
    const response = await fetch(`${releases}/v${TEMPORAL_VERSION}/${name}`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`${response.url} gave HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  }
  const name = `temporal_cli_${TEMPORAL_VERSION}_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const [checksums, archive] = await Promise.all([download('checksums.txt'), download(name)]);
  const actual = `${createHash('sha256').update(archive).digest('hex')}  ${name}`;
  if (!checksums.toString().split('\n').includes(actual))
    throw new Error(`${name} does not match the release's checksum`);
  await writeFile(join(scratch, name), archive);
  await run('tar', ['-xzf', name, 'temporal'], { cwd: scratch });
  return join(scratch, 'temporal');
}
