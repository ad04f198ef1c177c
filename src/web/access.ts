import { createHmac, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { hostOf, type WebDoor } from '../runs/page-access.ts';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];
const COOKIE_SECONDS = 30 * 24 * 3600;

/**
 * A browser sends a host's cookies to all its ports, and another account may listen on any of them. So the token buys
 * two halves, and neither is enough: a cookie, which no script can read, and a key, which the page keeps in its
 * origin's storage, where no other port can.
 */
export function createAccess(door: WebDoor) {
  const derive = (purpose: string, from: string) =>
    createHmac('sha256', door.token).update(`${purpose} ${from}`).digest();
  const same = (given = '', wanted: string) => timingSafeEqual(derive('compare', given), derive('compare', wanted));
  const [cookie = '', key = ''] = ['cookie', 'key'].map((half) => derive(half, '').toString('hex'));
  const cookieName = (c: Context) => `gatewalk-${new URL(c.req.url).port}`;
  const isEverywhere = ['0.0.0.0', '::'].includes(door.host);

  /** A name that is not ours may have been pointed here by a hostile page. The port is free to differ, for tunnels. */
  const isOurName = (name: string) =>
    [...LOOPBACK_NAMES, hostOf(door)].includes(name) || (isEverywhere && isIP(name.replace(/^\[|\]$/g, '')) !== 0);

  const sameOrigin: MiddlewareHandler = async (c, next) => {
    const { hostname, origin } = new URL(c.req.url);
    if (!isOurName(hostname)) return c.json({ error: `This server does not answer as "${hostname}".` }, 403);
    if ((c.req.header('origin') ?? origin) !== origin) return c.json({ error: 'Another origin may not ask.' }, 403);
    return next();
  };

  const signedIn: MiddlewareHandler = async (c, next) => {
    const isScript = same(/^bearer +(.*)/i.exec(c.req.header('authorization') ?? '')?.[1], door.token);
    const isPage = same(getCookie(c, cookieName(c)), cookie) && same(c.req.header('x-gatewalk-key'), key);
    if (isScript || isPage) return next();
    const error = 'Send "Authorization: Bearer TOKEN", with the token from: gatewalk ui --json';
    return c.json({ error }, 401, { 'www-authenticate': 'Bearer' });
  };

  /** Takes the token out of the address. A wrong one leads to the page that says how to get in. */
  const exchange =
    (onSignIn: () => void): MiddlewareHandler =>
    async (c, next) => {
      const url = new URL(c.req.url);
      const given = url.searchParams.get('token');
      if (given === null) return next();
      url.searchParams.delete('token');
      if (same(given, door.token)) {
        setCookie(c, cookieName(c), cookie, { httpOnly: true, sameSite: 'Strict', path: '/', maxAge: COOKIE_SECONDS });
        url.hash = `key=${key}`;
        onSignIn();
      }
      return c.redirect(url.href, 303);
    };

  return { sameOrigin, signedIn, exchange };
}
