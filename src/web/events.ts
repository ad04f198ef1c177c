import { finished } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { messageOf } from '../program/errors.ts';
import type { Session } from '../runs/session.ts';
import { watchRun, type RunView } from '../runs/view.ts';
import { watchProgress, type Progress } from '../runs/watch-progress.ts';
import type { Board, BoardNews } from './board.ts';
import { findRun, queryOf } from './requests.ts';

/** Shorter than the shortest time after which the engine may stop for being idle. */
const USE_MS = 500;
const RETRY_MS = 2000;

export type PageEvent =
  | { type: 'runs'; news: BoardNews }
  | { type: 'run'; news: RunView }
  | { type: 'progress'; news: Progress }
  /** Why there is no news of that kind. */
  | { type: 'problem'; news: { of: 'runs' | 'run'; message: string } };

const query = z.object({ run: z.string().optional(), since: z.coerce.number().default(0) });

/** All that a page is pushed comes on one stream, as a browser opens only six connections to a server. */
export function eventStream(session: Session, { follow }: Board, onUse: () => void) {
  return (c: Context<{ Bindings: HttpBindings }>) => {
    const { run, since } = queryOf(c, query);
    return streamSSE(c, async (stream) => {
      const left = new AbortController();
      const { signal } = left;
      stream.onAbort(() => left.abort());
      // Hono misses a page that left before the first word, which would then keep the engine up for ever.
      finished(c.env.outgoing, () => stream.abort());
      const send = (event: PageEvent) => stream.writeSSE({ event: event.type, data: JSON.stringify(event) });
      const report = (of: 'runs' | 'run') => (error: unknown) =>
        send({ type: 'problem', news: { of, message: messageOf(error) } });

      async function board() {
        for await (const news of follow(since, signal)) await send({ type: 'runs', news });
      }
      async function view(id: string) {
        for await (const news of watchRun(session, id, signal)) await send({ type: 'run', news });
      }
      async function keepViewing(id: string) {
        for (; !signal.aborted; await stream.sleep(RETRY_MS)) await view(id).catch(report('run'));
      }
      async function progress(id: string) {
        for await (const news of watchProgress(session, id, signal)) await send({ type: 'progress', news });
      }
      const oneRun = async (prefix: string) => {
        const id = await findRun(session, prefix);
        await Promise.all([keepViewing(id), progress(id)]);
      };

      const using = setInterval(onUse, USE_MS);
      if (run !== undefined) void oneRun(run).catch(report('run'));
      await board().catch(report('runs'));
      left.abort();
      clearInterval(using);
    });
  };
}
