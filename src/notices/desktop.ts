import { findProgram } from '../store/programs.ts';
import { run, withoutMarkup, type Channel } from './channel.ts';

const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
const IS_MAC = process.platform === 'darwin';

export const desktop: Channel = {
  isOpen: (settings, env) =>
    settings.desktop &&
    findProgram(IS_MAC ? 'osascript' : 'notify-send', env) !== null &&
    (IS_MAC || Boolean(env.DBUS_SESSION_BUS_ADDRESS || env.DISPLAY || env.WAYLAND_DISPLAY)),

  async send({ title, body }, _, env) {
    if (IS_MAC) await run('osascript', [...APPLESCRIPT.flatMap((line) => ['-e', line]), title, body], env);
    // notify-send reads backslash escapes in the body.
    else
      await run('notify-send', ['--app-name=Gatewalk', '--', title, withoutMarkup(body).replaceAll('\\', '\\\\')], env);
  },
};
