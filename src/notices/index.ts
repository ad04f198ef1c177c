import type { NotificationSettings } from '../program/notice.ts';
import type { Channel } from './channel.ts';
import { cmux } from './cmux.ts';
import { command } from './command.ts';
import { desktop } from './desktop.ts';
import { webhook } from './webhook.ts';

export const channels: Record<keyof NotificationSettings, Channel> = { desktop, webhook, command, cmux };
