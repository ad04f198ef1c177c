import type { NotificationSettings } from '../program/notice.ts';
import type { Environment } from '../store/environments.ts';
import type { Channel } from './channel.ts';
import { cmux } from './cmux.ts';
import { command } from './command.ts';
import { desktop } from './desktop.ts';
import { webhook } from './webhook.ts';

export const channels: Record<keyof NotificationSettings, Channel> = { desktop, webhook, command, cmux };

export const openChannels = (settings: NotificationSettings, env: Environment) =>
  env.GATEWALK_NOTIFY === 'off'
    ? []
    : (Object.keys(channels) as (keyof NotificationSettings)[]).filter((name) => channels[name].isOpen(settings, env));
