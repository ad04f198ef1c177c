import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { GatewalkError, hasCode, messageOf } from '../program/errors.ts';

const USUAL_WEB_PORT = 4283;

/** Where the page is served, and what opens it. */
export interface WebDoor {
  host: string;
  port: number;
  token: string;
}

/**
 * Listens on the given port, else on the usual one, else on a free one. The page's code is loaded at the first request.
 * The token lasts only as long as this process holds the port: whoever has the port next may be sent it.
 */
export async function openWebPort(
  { host, port }: { host: string; port?: number },
  load: (door: WebDoor) => Promise<RequestListener>,
): Promise<WebDoor> {
  const server = createServer();
  const listen = (on: number) => once(server.listen(on, host), 'listening');
  await listen(port ?? USUAL_WEB_PORT)
    .catch((error: unknown) => (port === undefined ? listen(0) : Promise.reject(error)))
    .catch((cause: unknown) => {
      const why = hasCode(cause, 'EADDRINUSE') ? `port ${port} is busy` : messageOf(cause);
      throw new GatewalkError(`Cannot serve the page on ${host}: ${why}.`, { cause });
    });
  const door = { host, port: (server.address() as AddressInfo).port, token: randomBytes(24).toString('hex') };
  let loaded: Promise<RequestListener> | undefined;
  server.on('request', (request, response) => {
    (loaded ??= load(door))
      .then((listener) => listener(request, response))
      .catch((error: unknown) => {
        console.error(error);
        loaded = undefined;
        response.statusCode = 500;
        response.end('The page did not load. Try `gatewalk engine stop`, then `gatewalk ui`.\n');
      });
  });
  return door;
}
