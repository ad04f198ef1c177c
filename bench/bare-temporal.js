// The floor for memory: a worker with nothing of Gatewalk's, and as many workflows as asked, each waiting for a signal.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, NativeConnection, Worker } from '@temporalio/worker';
import { CACHE } from '../test/support/tools.js';

const [count, address] = [Number(process.argv[2]), process.env.TEMPORAL_ADDRESS];
const [source, codePath] = ['waiting.js', 'waiting-bundle.js'].map((name) => join(CACHE, name));

// Bundling is done by a process of its own, since the bundler's memory is no part of the floor.
if (count === 0) {
  writeFileSync(source, `export const wait = () => require('@temporalio/workflow').condition(() => false);`);
  writeFileSync(codePath, (await bundleWorkflowCode({ workflowsPath: source })).code);
} else {
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({ connection, taskQueue: 'bare', workflowBundle: { codePath } });
  const { workflow } = new Client({ connection: await Connection.connect({ address }) });
  const running = worker.run();
  for (let i = 0; i < count; i++) await workflow.start('wait', { taskQueue: 'bare', workflowId: `${i}` });
  await workflow.getHandle(`${count - 1}`).query('__stack_trace');
  console.log('waiting');
  await running;
}
