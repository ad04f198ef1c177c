import { installService, uninstallService } from '../engine/login-service.ts';
import { UsageError } from '../program/errors.ts';
import type { Session } from './session.ts';

/** Has the embedded engine start at each login, so that waits and schedules outlast a reboot. */
export function startAtLogin({ cluster, home, env }: Session) {
  if (cluster.isOutside)
    throw new UsageError('This is for the embedded engine. On an outside cluster, run `gatewalk worker` as a service.');
  return installService(home, env);
}

export const stopStartingAtLogin = ({ home, env }: Session) => uninstallService(home, env);
