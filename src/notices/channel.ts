import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Notice, NotificationSettings } from '../program/notice.ts';
import type { Environment } from '../store/environments.ts';

export const SEND_TIMEOUT_MS = 30_000;

/** A way to reach a person. */
export interface Channel {
  isOpen(settings: NotificationSettings, env: Environment): boolean;
  /** It is tried again if it throws, unless that is a `RefusedError`. */
  send(notice: Notice, settings: NotificationSettings, env: Environment, projectDir: string): Promise<void>;
}

/** Thrown when another try would go the same way. */
export class RefusedError extends Error {}

export const run = async (command: string, args: string[], env: Environment) =>
  (await promisify(execFile)(command, args, { env, timeout: SEND_TIMEOUT_MS })).stdout;

/** Chat tools and notification servers read these three as markup. */
export const withoutMarkup = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
