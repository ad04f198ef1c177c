import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { GatewalkError } from '../program/errors.ts';
import { SEARCH_ATTRIBUTES } from '../program/messages.ts';
import type { Target } from './target.ts';

const GRPC = { deadlineExceeded: 4, notFound: 5, denied: 7, exhausted: 8, unavailable: 14, unauthenticated: 16 };
const KEYWORD = 2;

/** Its calls are not retried, because the caller may first have to bring the engine back. */
export function createClient({ connection, namespace, codec }: Target) {
  const isLoopback = connection.address.startsWith('127.');
  const lazy = Connection.lazy({
    ...connection,
    interceptors: [],
    // From gRPC's shared pool, a new client would inherit an old one's wait before the next try.
    channelArgs: { 'grpc.use_local_subchannel_pool': 1, ...(isLoopback && { 'grpc.enable_http_proxy': 0 }) },
  });
  return new Client({ connection: lazy, namespace, dataConverter: { payloadCodecs: [codec] } });
}

function grpcErrorIn(error: unknown): { code: number; details: string } | undefined {
  if (isGrpcServiceError(error)) return error;
  return error instanceof Error && error.cause ? grpcErrorIn(error.cause) : undefined;
}

export const isPassing = (error: unknown) =>
  [GRPC.unavailable, GRPC.deadlineExceeded, GRPC.exhausted].includes(grpcErrorIn(error)?.code ?? 0);

/** Puts a failure to reach the server into a user's words. Any other error is given back as it is. */
export function explain(error: unknown, { connection: { address }, namespace, ifUnreachable }: Target): unknown {
  const { code, details = '' } = grpcErrorIn(error) ?? {};
  const tell = (message: string) => new GatewalkError(message, { cause: error });
  if (code === GRPC.denied || code === GRPC.unauthenticated)
    return tell(`Temporal at ${address} refused us: ${details}`);
  if ((error as Error).name === 'NamespaceNotFoundError' || (code === GRPC.notFound && /^namespace/i.test(details))) {
    return tell(`Temporal at ${address} has no namespace "${namespace}". Create it, or set TEMPORAL_NAMESPACE.`);
  }
  if (!isPassing(error)) return error;
  const why =
    /E[A-Z]{4,}|Name resolution failed/.exec(details)?.[0] ?? (code === GRPC.deadlineExceeded ? 'no answer' : details);
  return tell(`Cannot reach Temporal at ${address} (${why}). ${ifUnreachable}`);
}

/** Throws unless the server answers and has the namespace. */
export async function checkNamespace(client: Client) {
  const { namespace } = client.options;
  return client.withDeadline(Date.now() + 5000, () => client.workflowService.describeNamespace({ namespace }));
}

/** Registers Gatewalk's search attributes if they are missing and it may. Says whether the cluster now has them. */
export async function registerSearchAttributes(client: Client): Promise<boolean> {
  const { namespace } = client.options;
  const { operatorService } = client.connection as Connection;
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = Object.values(SEARCH_ATTRIBUTES).filter((name) => !(name in customAttributes));
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    if (missing.length > 0) await operatorService.addSearchAttributes({ namespace, searchAttributes });
    // A cluster takes some seconds to accept new ones.
    return missing.length === 0;
  } catch {
    return false;
  }
}

export async function hasWorker(client: Client, queue: string) {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: queue },
    taskQueueType: 1,
  });
  // The server remembers a poller for minutes, and a live one polls again within about one.
  return pollers.some(({ lastAccessTime }) => Date.now() / 1000 - Number(lastAccessTime?.seconds ?? 0) < 90);
}
