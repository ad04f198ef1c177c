import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { GatewalkError, messageOf } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';

/** Runs git and gives its output, less the last newline. */
export async function git(cwd: string, args: string[], env: Environment = process.env): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)('git', args, { cwd, env, maxBuffer: 2 ** 28 });
    return stdout.replace(/\n$/, '');
  } catch (cause) {
    const said = (cause as { stderr?: string }).stderr?.trim();
    throw new GatewalkError(`git ${args[0]} failed: ${said || messageOf(cause)}`, { cause });
  }
}
