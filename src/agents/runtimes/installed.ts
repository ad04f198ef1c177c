import { execFile } from 'node:child_process';
import type { Environment } from '../../store/environments.ts';
import { compareVersions } from '../../store/programs.ts';
import type { Health } from './runtime.ts';

/** Runs a short command of a program's own, which may well fail. */
export const ask = (path: string, args: string[], env: Environment) =>
  new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) => {
    execFile(path, args, { env, timeout: 20_000 }, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout: stdout.trim(), stderr: stderr.trim() }),
    );
  });

export function versionHealth(version: string, tested: string): Health {
  const isOlder = compareVersions(version.replace(/^\D+/, ''), tested) < 0;
  return isOlder ? ['warning', `${version} is older than ${tested}, which Gatewalk is tested with.`] : ['ok', version];
}
