import { readFile } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { etag } from 'hono/etag';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { GatewalkError, messageOf, UsageError } from '../program/errors.ts';
import { AnswerNotTakenError } from '../runs/answer.ts';
import { pageFile, type WebDoor } from '../runs/page-access.ts';
import type { Session } from '../runs/session.ts';
import { createAccess } from './access.ts';
import { createApi } from './api.ts';
import { createBoard } from './board.ts';
import { eventStream } from './events.ts';

const FILE_TYPES = { 'page.js': 'text/javascript', 'page.css': 'text/css', 'icon.svg': 'image/svg+xml' };
const [SELF, NONE] = [["'self'"], ["'none'"]];

const HEADERS = {
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: 'DENY',
  strictTransportSecurity: false,
};

function statusOf(error: Error) {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof AnswerNotTakenError) return 409;
  if (error instanceof UsageError) return 400;
  return error instanceof GatewalkError ? 503 : 500;
}

const sendFile = (name: string, type: string) => async (c: Context) =>
  c.body(await readFile(pageFile(name), 'utf8'), 200, {
    'content-type': `${type}; charset=utf-8`,
    'cache-control': 'no-cache',
  });

/** The page's own files hold no fact about any run, so only the API needs the token. */
export function createPageServer(session: Session, door: WebDoor, onUse = () => {}): RequestListener {
  const { sameOrigin, signedIn, exchange } = createAccess(door);
  const board = createBoard(session);
  const app = new Hono();
  app.use(secureHeaders(HEADERS), sameOrigin, (c, next) => {
    c.header('cache-control', 'no-store');
    return next();
  });
  app.use('/api/*', signedIn, (_, next) => {
    onUse();
    return next();
  });
  app.get('/api/events', eventStream(session, board, onUse));
  app.route('/api', createApi(session));
  app.all('/api/*', (c) => c.json({ error: `The API has no ${c.req.method} ${c.req.path}.` }, 404));
  for (const [name, type] of Object.entries(FILE_TYPES)) app.get(`/${name}`, etag(), sendFile(name, type));
  // The runs are listed while the browser loads the page.
  app.get('*', exchange(board.wake), sendFile('index.html', 'text/html'));
  app.onError((error, c) => {
    const status = statusOf(error);
    if (status === 500) session.notify(error.stack ?? messageOf(error));
    return c.json({ error: messageOf(error) }, status);
  });
  // The worker's own requests need the real `Request` and `Response`.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return (request, response) => void listener(request, response);
}
