import { createHmac } from 'node:crypto';
import type { NotificationSettings } from '../program/notice.ts';
import type { Environment } from '../store/environments.ts';
import { RefusedError, SEND_TIMEOUT_MS, withoutMarkup, type Channel } from './channel.ts';

const variableIn = (value = '') => /^\$\{?(\w+)\}?$/.exec(value)?.[1];

/** The settings with their variables filled in, or else what is wrong with them. It never quotes a value. */
export function webhookOf({ webhook }: NotificationSettings, env: Environment) {
  const [url = '', secret] = [webhook?.url, webhook?.secret].map((value) => {
    const name = variableIn(value);
    return name ? env[name] : value;
  });
  const unset = [webhook?.url, webhook?.secret].map(variableIn).find((name) => name && !env[name]);
  if (unset) return { problem: `The webhook in gatewalk.yaml needs ${unset}, which is not set.` };
  const parsed = URL.parse(url);
  const isPlain = parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password;
  return isPlain
    ? { url, secret }
    : { problem: 'The webhook in gatewalk.yaml needs an http or https URL, with no password in it.' };
}

export const webhook: Channel = {
  isOpen: (settings) => settings.webhook !== undefined,

  async send(notice, settings, env) {
    const target = webhookOf(settings, env);
    if ('problem' in target) throw new RefusedError(target.problem);
    // A zero-width space keeps "@channel" in a task from calling everyone.
    const text = withoutMarkup(`${notice.title}\n${notice.body}`).replaceAll('@', '@\u200b');
    const body = JSON.stringify({ ...notice, text });
    const signature = target.secret && `sha256=${createHmac('sha256', target.secret).update(body).digest('hex')}`;
    const response = await fetch(target.url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'x-gatewalk-event': notice.event,
        'x-gatewalk-delivery': notice.id,
        ...(signature && { 'x-gatewalk-signature': signature }),
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    });
    await response.body?.cancel();
    const { ok, status } = response;
    if (!ok) throw new (status >= 500 || [408, 429].includes(status) ? Error : RefusedError)(`It answered ${status}.`);
  },
};
