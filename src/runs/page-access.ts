import { writeFile } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { HOST } from '../engine/server.ts';
import { openWebPort, type WebDoor } from '../engine/web-port.ts';
import { builtFile } from '../store/package.ts';
import type { Session } from './session.ts';

export type { WebDoor };

/** In place of a ticket's id: the environment that `gatewalk ui` left for the page. */
const HANDED_OVER = 'page';

export const pageFile = (name: string) => builtFile(`page/${name}`);

/** The name by which a browser reaches the page. */
export function hostOf({ host }: WebDoor) {
  if (host === '0.0.0.0' || host === '::') return hostname().toLowerCase();
  return isIPv6(host) ? `[${host}]` : host.toLowerCase();
}

export const linkTo = (door: WebDoor) => `http://${hostOf(door)}:${door.port}/?token=${door.token}`;

/** Serves the page from this process, and gives its link. */
export const servePage = async (
  { host = HOST, port }: { host?: string; port?: number },
  load: (door: WebDoor) => Promise<RequestListener>,
) => linkTo(await openWebPort({ host, port }, load));

export const takeBackEnvironment = ({ environments }: Session) => environments.remove(HANDED_OVER);
export const handedOverEnvironment = ({ environments }: Session) => environments.read(HANDED_OVER);

/** Lets the page resume runs with this shell's environment, until the engine stops. */
export async function handOverEnvironment(session: Session) {
  await takeBackEnvironment(session);
  await session.environments.save(HANDED_OVER, session.env);
}

/** A file that sends a browser on to the link. Other accounts can read a command's arguments, so no token may be one. */
export async function writeLinkFile({ home }: Session, link: string) {
  const file = join(home.dir, 'open-page.html');
  await writeFile(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${link}">\n`, { mode: 0o600 });
  return file;
}
