import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { ROOT } from './tools.js';

export const bundle = readFileSync(join(ROOT, 'dist/workflow-bundle.js'), 'utf8');

let runtime;

/** Those of the histories that do not replay, each with its error. */
export async function replayFailures(histories, code = bundle) {
  runtime ??= Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { forward: {} } },
  });
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle: { code } }, histories))
    if (error) failures.push({ workflowId, what: `${error.name}: ${error.message}` });
  return failures;
}
