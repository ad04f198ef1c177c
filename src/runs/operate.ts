import { ensureEngine, runningEngine, stopEngine } from '../engine/embedded.ts';
import { enginePaths, NAMESPACE } from '../engine/engine-files.ts';
import { HOST } from '../engine/server.ts';
import { outsideTarget } from '../engine/target.ts';
import { linkTo, takeBackEnvironment } from './page-access.ts';
import type { Session } from './session.ts';

export interface EngineStatus {
  running: boolean;
  embedded: boolean;
  address: string | null;
  namespace: string;
  temporalUi: string | null;
  web: string | null;
  pids: { supervisor?: number; server?: number; worker?: number };
  log?: string;
}

const workflowsPage = (ui: string, namespace: string) =>
  `${ui.replace(/\/+$/, '')}/namespaces/${encodeURIComponent(namespace)}/workflows`;

/** Looks only: it never starts the engine. */
export async function engineStatus({ home, env, cluster }: Session): Promise<EngineStatus> {
  if (cluster.isOutside) {
    const { connection, namespace } = await outsideTarget(env);
    await cluster.call(async () => {});
    return {
      running: true,
      embedded: false,
      address: connection.address,
      namespace,
      temporalUi: env.GATEWALK_TEMPORAL_UI ? workflowsPage(env.GATEWALK_TEMPORAL_UI, namespace) : null,
      web: null,
      pids: {},
    };
  }
  const state = await runningEngine(home.dir);
  return {
    running: state !== undefined,
    embedded: true,
    address: state ? `${HOST}:${state.port}` : null,
    namespace: NAMESPACE,
    temporalUi: state ? workflowsPage(`http://${HOST}:${state.uiPort}`, NAMESPACE) : null,
    web: state?.web ? linkTo(state.web) : null,
    pids: { supervisor: state?.supervisor.pid, server: state?.server?.pid, worker: state?.worker?.pid },
    log: enginePaths(home.dir).log,
  };
}

export async function startEngine(session: Session) {
  if (!session.cluster.isOutside) await ensureEngine(session.home.dir, session.env, session.notify);
  return engineStatus(session);
}

export async function stopEmbeddedEngine(session: Session) {
  await takeBackEnvironment(session);
  return stopEngine(session.home.dir);
}
