import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Context } from '@temporalio/activity';
import { builtFile } from '../src/store/package.ts';
import { scheduleStore } from '../src/store/schedules.ts';
import type { Dependencies } from './dependencies.ts';

/** A run is launched by a command, which has the folder and the environment that its user would have. */
export async function startScheduled({ engineEnv }: Dependencies, { name, at }: { name: unknown; at: number }) {
  const schedule = await scheduleStore(engineEnv.GATEWALK_HOME).read(name);
  if (!schedule) return;
  const args = [builtFile('gatewalk.cjs'), 'schedule', 'turn', schedule.name, String(at)];
  const env = { ...schedule.env, ...engineEnv };
  // It ends with the worker, or it would bring back an engine that a person has stopped.
  const signal = Context.current().cancellationSignal;
  await promisify(execFile)(process.execPath, args, { env, signal });
}
