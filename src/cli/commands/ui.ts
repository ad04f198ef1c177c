import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { GatewalkError, UsageError } from '../../program/errors.ts';
import { engineStatus, startEngine } from '../../runs/operate.ts';
import { handOverEnvironment, servePage, writeLinkFile } from '../../runs/page-access.ts';
import { ANY_RUN } from '../../runs/select.ts';
import type { Session } from '../../runs/session.ts';
import { connect, connectToRun, type RunChoice } from '../options.ts';
import { printJson, stdout } from '../terminal.ts';

type UiOptions = RunChoice & { port?: string; host?: string };

export async function ui(prefix: string | undefined, options: UiOptions) {
  const named = (prefix ?? options.run) === undefined ? undefined : await connectToRun(prefix, options, ANY_RUN);
  const session: Session = { ...(named?.session ?? (await connect())), via: 'web' };
  const link = new URL(await (session.cluster.isOutside ? serveHere : enginesLink)(session, options));
  if (named) link.pathname = `/runs/${named.id}`;
  if (options.json) printJson({ url: link.href, api: `${link.origin}/api`, token: link.searchParams.get('token') });
  else stdout.line(link.href);
  if (process.stdout.isTTY && !options.json) await openBrowser(session, link.href);
  if (!session.cluster.isOutside) return;
  session.notify('Serving the page until Ctrl-C.');
  await Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
}

async function enginesLink(session: Session, { port, host }: UiOptions) {
  if ((port ?? host) !== undefined)
    throw new UsageError('--port and --host are for an outside cluster. The embedded engine serves the page itself.');
  const { web } = await startEngine(session);
  if (!web) throw new GatewalkError('The engine stopped before it gave a link. Try again.');
  await handOverEnvironment(session);
  return web;
}

async function serveHere(session: Session, { port, host }: UiOptions) {
  if (port !== undefined && !(/^\d+$/.test(port) && +port < 65_536))
    throw new UsageError('--port takes a port number.');
  if (host === '') throw new UsageError('--host takes an address, such as 127.0.0.1.');
  const [{ createPageServer }] = await Promise.all([import('../../web/server.ts'), engineStatus(session)]);
  if (host && !/^(127\.|localhost$|::1$)/.test(host))
    session.notify('The page is plain HTTP, so its token can be read on the way. Prefer an SSH tunnel.');
  return servePage({ host, port: port === undefined ? undefined : +port }, async (door) =>
    createPageServer(session, door),
  );
}

/** The link is printed too, so a machine with no browser is no error. */
async function openBrowser(session: Session, link: string) {
  const command = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const child = spawn(command, [await writeLinkFile(session, link)], { detached: true, stdio: 'ignore' });
  child.unref();
  await once(child, 'spawn').catch(() => {});
}
