// The machine's Chromium, and a script's way into the page's API.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { TOOLS } from './tools.js';

export const launchBrowser = () =>
  chromium.launch({
    executablePath: realpathSync(join(TOOLS, 'chromium')),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });

/** The link, to another view than the inbox. */
export const linkTo = (link, path) => Object.assign(new URL(link), { pathname: path }).href;

/** Calls the API with the link's token. With a body, it is a POST. */
export function apiOf(link) {
  const { origin, searchParams } = new URL(link);
  return async (path, body) => {
    const response = await fetch(`${origin}/api${path}`, {
      headers: { authorization: `Bearer ${searchParams.get('token')}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    return { status: response.status, body: await response.json() };
  };
}
