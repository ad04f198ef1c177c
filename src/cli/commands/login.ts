import { startAtLogin, stopStartingAtLogin } from '../../runs/login.ts';
import { connect, type Reporting } from '../options.ts';
import { inert, printJson, stdout } from '../terminal.ts';

export async function install({ json }: Reporting) {
  const file = await startAtLogin(await connect());
  if (json) printJson({ installed: true, file });
  else stdout.line(`${stdout.paint('green', '✓')} The engine starts at each login, by ${inert(file)}`);
}

export async function uninstall({ json }: Reporting) {
  const removed = await stopStartingAtLogin(await connect());
  if (json) printJson({ removed });
  else stdout.line(removed ? 'The engine no longer starts at login.' : 'It was not installed.');
}
