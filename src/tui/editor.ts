import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { GatewalkError } from '../program/errors.ts';

/** As with git, the variable is a shell command, such as `code --wait`. The path is never read as shell. */
export async function openInEditor(path: string) {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const [code] = await once(spawn('sh', ['-c', `${editor} "$@"`, editor, path], { stdio: 'inherit' }), 'exit');
  if (code === 127) throw new GatewalkError(`There is no editor "${editor}". Set VISUAL or EDITOR to yours.`);
  if (code !== 0) throw new GatewalkError(`The editor "${editor}" did not end well. The file is shown as it is now.`);
}
