import { setTimeout as sleep } from 'node:timers/promises';
import { runScript } from '../shim/script-job.ts';
import { SEND_TIMEOUT_MS, type Channel } from './channel.ts';

export const command: Channel = {
  isOpen: (settings) => settings.command !== undefined,

  async send(notice, settings, env, cwd) {
    const values = {
      GATEWALK_EVENT: notice.event,
      GATEWALK_TITLE: notice.title,
      GATEWALK_BODY: notice.body,
      GATEWALK_NOTICE: JSON.stringify(notice),
    };
    const timeout = sleep(SEND_TIMEOUT_MS, undefined, { ref: false });
    const { code, how, output } = await runScript({ text: settings.command ?? '', cwd, env: values }, env, timeout);
    if (code !== 0) throw new Error(`It ${how}. ${output.slice(-500)}`.trim());
  },
};
