import type { TLSConfig } from '@temporalio/client';
import type { PayloadCodec } from '@temporalio/common';
import { messageOf, UsageError } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import type { Home } from '../store/home.ts';
import { enginePaths, NAMESPACE } from './engine-files.ts';
import { sealingCodec, tolerantCodec } from './seal.ts';

/** A Temporal server, and how to talk to it. */
export interface Target {
  namespace: string;
  connection: { address: string; apiKey?: string; tls?: TLSConfig | boolean | null; metadata?: Record<string, string> };
  codec: PayloadCodec;
  /** What to tell a user who cannot reach it. */
  ifUnreachable: string;
}

export const usesOutsideCluster = (env: Environment) => Boolean(env.TEMPORAL_ADDRESS || env.GATEWALK_TEMPORAL_PROFILE);

export const embeddedTarget = (home: Home, address: string): Target => ({
  namespace: NAMESPACE,
  connection: { address },
  codec: sealingCodec(home.secret),
  ifUnreachable: `Try again. The engine's log is ${enginePaths(home.dir).log}`,
});

/** A profile is read only if it is named for Gatewalk: the default one is likely meant for other work. */
export async function outsideTarget(env: Environment): Promise<Target> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const profile = env.GATEWALK_TEMPORAL_PROFILE;
  try {
    const config = loadClientConnectConfig({
      profile,
      disableFile: !profile,
      overrideEnvVars: env as Record<string, string>,
    });
    const { address, ...rest } = config.connectionOptions as Partial<Target['connection']>;
    if (!address) throw new Error('it has no address');
    return {
      namespace: config.namespace ?? 'default',
      connection: { address, ...rest },
      codec: tolerantCodec,
      ifUnreachable: 'Check that it is running, or unset TEMPORAL_ADDRESS to use the embedded engine.',
    };
  } catch (cause) {
    throw new UsageError(
      `Cannot use the Temporal ${profile ? `profile "${profile}"` : 'settings'}: ${messageOf(cause)}`,
      { cause },
    );
  }
}
