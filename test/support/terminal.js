// A real terminal: a tmux server of its own, with one window of 80 by 24.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from './scratch.js';
import { CLI } from './tools.js';

let servers = 0;

/** Runs `gatewalk ARGS` in the project. Afterwards the shell prints the exit code, and whether the terminal is as it was. */
export async function inTerminal(world, project, args, env = {}) {
  const socket = join(world.root, `tmux-${++servers}`);
  const tmux = async (...words) =>
    (await world.launch('tmux', ['-u', '-S', socket, ...words], { env: project.env }).done).stdout;
  const variables = Object.entries(env).map(([name, value]) => `${name}='${value}'`);
  const script = [
    'trap : INT',
    'before=$(stty -g)',
    `${variables.join(' ')} sh -c 'echo $$ > "$0"; exec "$@"' '${socket}.pid' node '${CLI}' ${args}`,
    'code=$?',
    '[ "$(stty -g)" = "$before" ] && echo "exit $code"',
    'sleep 60',
  ];
  await tmux('new-session', '-d', '-x', '80', '-y', '24', '-c', project.dir, 'sh', '-c', script.join('\n'));
  const screen = (...flags) => tmux('capture-pane', '-p', ...flags);
  async function sees(pattern, ...flags) {
    let last;
    return until(async () => pattern.exec((last = await screen(...flags)))).catch(() => {
      throw new Error(`The screen never showed ${pattern}:\n${last}`);
    });
  }
  const fact = async (name) => (await tmux('display', '-p', `#{${name}}`)).trim();
  return {
    screen,
    sees,
    fact,
    /** Waits for the exit, and gives the scrollback. */
    async exits(code) {
      const { input } = await sees(new RegExp(`exit ${code}$`, 'm'), '-J', '-S', '-');
      expect([await fact('alternate_on'), await fact('cursor_flag'), await fact('wrap_flag')]).toEqual(['0', '1', '1']);
      await tmux('kill-server');
      return input;
    },
    paste: (text) => tmux('set-buffer', text, ';', 'paste-buffer', '-p'),
    type: (...keys) => tmux('send-keys', ...keys),
    resize: (columns, rows) => tmux('resize-window', '-x', String(columns), '-y', String(rows)),
    signal: (name) => process.kill(Number(readFileSync(`${socket}.pid`, 'utf8')), name),
    close: () => tmux('kill-server'),
  };
}
