import type { NotificationSettings } from '../program/notice.ts';
import { shellWord } from '../program/scripts.ts';
import type { RunProgress } from '../program/summary.ts';
import type { Environment } from '../store/environments.ts';
import { builtFile } from '../store/package.ts';
import { run, type Channel } from './channel.ts';

export const isInCmux = (settings: NotificationSettings, env: Environment) =>
  settings.cmux && Boolean(env.CMUX_WORKSPACE_ID);

export const cmux: Channel = {
  isOpen: isInCmux,
  async send({ title, body }, _, env) {
    await run('cmux', ['notify', '--title', title, '--body', body], env);
  },
};

export async function showProgress({ label, done, total }: RunProgress, env: Environment) {
  await run('cmux', ['set-status', 'gatewalk', `${label} (${done}/${total})`], env);
  await run('cmux', ['set-progress', (done / total).toFixed(2)], env);
}

/** The new pane has a shell of its own, which is told where the run is. */
export async function openDashboard(id: string, home: string, env: Environment) {
  const surface = /surface:\d+/.exec(await run('cmux', ['new-split', 'right'], env))?.[0];
  if (!surface) return;
  const words = ['env', `GATEWALK_HOME=${home}`, process.execPath, builtFile('gatewalk.cjs'), 'dashboard', id];
  await run('cmux', ['send', '--surface', surface, words.map(shellWord).join(' ')], env);
  await run('cmux', ['send-key', '--surface', surface, 'Enter'], env);
}
