import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Environment } from '../store/environments.ts';
import type { Home } from '../store/home.ts';
import { ensureEngine } from './embedded.ts';
import { HOST } from './server.ts';
import { embeddedTarget, outsideTarget, usesOutsideCluster, type Target } from './target.ts';

const CALL_DEADLINE_MS = 30_000;
const RETRY_DELAYS_MS = [50, 200, 500, 1000, 2000];

export interface CallOptions {
  /** Leave the embedded engine off if a person has stopped it, and throw `EngineStoppedError`. */
  unlessStopped?: boolean;
}

/** Temporal as commands see it: the embedded engine, started when first needed, or an outside cluster. */
export interface Cluster {
  isOutside: boolean;
  /** The work is repeated if the server was out of reach, so it must be safe to repeat. */
  call<T>(work: (client: Client) => Promise<T>, options?: CallOptions): Promise<T>;
}

export function openCluster(home: Home, env: Environment, notify: (message: string) => void): Cluster {
  const isOutside = usesOutsideCluster(env);
  let outside: Promise<Target> | undefined;
  let current: { address: string; client: Client } | undefined;

  async function target(options?: CallOptions): Promise<Target> {
    if (!isOutside) return embeddedTarget(home, `${HOST}:${(await ensureEngine(home.dir, env, notify, options)).port}`);
    outside ??= outsideTarget(env).then((found) => {
      notify(`Using Temporal at ${found.connection.address}, namespace ${found.namespace}.`);
      return found;
    });
    return outside;
  }

  let hasAnswered = false;
  return {
    isOutside,
    async call(work, options) {
      for (let tries = 0; ; tries++) {
        // The SDK is slow to load, so that goes on while the engine starts.
        const [to, { createClient, checkNamespace, explain, isPassing }] = await Promise.all([
          target(options),
          import('./client.ts'),
        ]);
        if (current?.address !== to.connection.address)
          current = { address: to.connection.address, client: createClient(to) };
        const { client } = current;
        try {
          if (isOutside && !hasAnswered) await checkNamespace(client);
          hasAnswered = true;
          return await client.withDeadline(Date.now() + CALL_DEADLINE_MS, () => work(client));
        } catch (error) {
          const delay = RETRY_DELAYS_MS[tries];
          if (!isPassing(error) || delay === undefined || !hasAnswered) throw explain(error, to);
          // A new connection, because the old one backs off for longer than the server takes to return.
          current = undefined;
          await sleep(delay);
        }
      }
    },
  };
}
