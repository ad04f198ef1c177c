import { engineStatus, startEngine, stopEmbeddedEngine, type EngineStatus } from '../../runs/operate.ts';
import { connect, type Reporting } from '../options.ts';
import { inert, printJson, stdout } from '../terminal.ts';

function printEngine(status: EngineStatus, { json }: Reporting) {
  if (json) return printJson(status);
  if (!status.running) return stdout.line('The engine is not running. Any command that needs it starts it.');
  const pids = Object.entries(status.pids).map(([part, pid]) => `${part} ${pid}`);
  const rows = {
    address: status.address,
    namespace: status.namespace,
    page: status.web,
    'Temporal UI': status.temporalUi,
    pids: pids.join(', '),
    log: status.log,
  };
  stdout.line(status.embedded ? 'The engine is running.' : 'Runs go to an outside cluster.');
  for (const [name, value] of Object.entries(rows)) if (value) stdout.line(`  ${name.padEnd(12)} ${inert(value)}`);
  return undefined;
}

export const start = async (options: Reporting) => printEngine(await startEngine(await connect()), options);
export const status = async (options: Reporting) => printEngine(await engineStatus(await connect()), options);

export async function stop({ json }: Reporting) {
  const stopped = await stopEmbeddedEngine(await connect());
  if (json) return printJson({ stopped });
  const kept =
    'The engine has stopped. Open runs go on when it next starts; a working step waits ten minutes for that.';
  return stdout.line(stopped ? kept : 'The engine was not running.');
}
