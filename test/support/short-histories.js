// A world on a Temporal server of its own, which asks a workflow to continue as new after very few events.
import { Client, Connection } from '@temporalio/client';
import getPort from 'get-port';
import { until } from './scratch.js';
import { createWorld } from './world.js';

export async function createShortHistoryWorld(events) {
  const port = await getPort({ host: '127.0.0.1' });
  const address = `127.0.0.1:${port}`;
  const world = createWorld({ TEMPORAL_ADDRESS: address });
  const settings = [`limit.historyCount.suggestContinueAsNew=${events}`, 'history.transferProcessorMaxPollRPS=1000'];
  const flags = ['--ip', '127.0.0.1', '--port', String(port), '--headless'];
  const server = world.launch('temporal', [
    'server',
    'start-dev',
    ...flags,
    ...settings.flatMap((each) => ['--dynamic-config-value', each]),
  ]);
  await until(() => server.output.stdout.includes('Server:'));
  const connection = await Connection.connect({ address, channelArgs: { 'grpc.enable_http_proxy': 0 } });
  const client = new Client({ connection });

  /** Steps get the worker's environment, and so its project's model. */
  async function startWorker(project) {
    const worker = project.begin('worker');
    await until(() => worker.output.stderr.includes('polling'));
    return () => {
      worker.child.kill('SIGTERM');
      return worker.done;
    };
  }

  /** Those of a workflow's latest execution and of each that it continues, oldest first. */
  async function historiesOf(id, runId) {
    const history = await client.workflow.getHandle(id, runId).fetchHistory();
    const before = history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
    return [...(before ? await historiesOf(id, before) : []), history];
  }

  return { ...world, client, startWorker, historiesOf, close: () => connection.close().then(world.close) };
}
