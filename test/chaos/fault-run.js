import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { replayFailures } from '../support/replay.js';
import { until } from '../support/scratch.js';
import { createWorld } from '../support/world.js';
import { census, kill } from './census.js';
import { CHECKS, gather, linesOf, REPLAYS } from './evidence.js';
import { JOB } from './job.js';
import { killAtRandom } from './killer.js';
import { seeThrough } from './user.js';

/** Every fourth run has the real `claude`, and the others scripted agents. */
const isScripted = (number) => number % 4 !== 0;

/** The lines in all records so far. */
function createProgress(runs) {
  const ended = new Map();
  const linesIn = (id) => ended.get(id) ?? linesOf(join(runs, id, 'record.jsonl')).length;
  return {
    count: () => (existsSync(runs) ? readdirSync(runs) : []).reduce((sum, id) => sum + linesIn(id), 0),
    end: (id) => ended.set(id, linesIn(id)),
  };
}

/** A worker replays a history only if it picks that run up, so this finds what the kills could miss. */
async function unreplayable(world) {
  await world.gw('engine', 'start');
  const { address, namespace } = await world.json('engine', 'status');
  const connection = await Connection.connect({ address, channelArgs: { 'grpc.enable_http_proxy': 0 } });
  const histories = new Client({ connection, namespace }).workflow.list().intoHistories();
  const failures = await replayFailures(histories).finally(() => connection.close());
  return failures.map(({ workflowId, what }) => ({ check: REPLAYS, run: workflowId, what }));
}

/**
 * Takes runs through one engine and one repository while their processes are killed.
 * With `keep`, the world's files stay if a check fails. If `interrupted` rejects, it clears up and throws.
 */
export async function faultRun({
  seed,
  runs,
  atOnce = runs,
  keep = false,
  interrupted = new Promise(() => {}),
  log = () => {},
}) {
  const token = `/no-such-folder/${randomUUID()}`;
  // Should the tests' own Temporal be missing, no command goes to the network for another.
  const world = createWorld({ GATEWALK_NOTIFY: 'off' });
  world.env.PATH += `:${token}`;
  const project = await world.project(JOB);
  const progress = createProgress(join(world.store, 'runs'));
  const report = { kills: [], failures: [], errors: [], resumes: 0, realRuns: 0, answers: 0, steps: 0, hitSteps: 0 };
  const { kills, failures } = report;
  const done = new AbortController();

  async function run(title, scripted) {
    const story = await seeThrough(project, { title, isScripted: scripted, signal: done.signal });
    progress.end(story.view.id);
    return { story, ...gather({ world, project, story, kills, processes: census(token) }) };
  }

  async function runAndCheck(number, calm) {
    const found = await run(`Run ${number}`, isScripted(number));
    const { view, errors, resumes } = found.story;
    const wrong = Object.entries(CHECKS).flatMap(([check, test]) =>
      test(found, calm).map((what) => ({ check, run: view.id, what })),
    );
    failures.push(...wrong);
    report.errors.push(...errors);
    report.resumes += resumes;
    report.realRuns += view.runtime === 'claude' ? 1 : 0;
    report.answers += found.answers.taken.length;
    report.steps += Object.keys(found.work.processes).length;
    report.hitSteps += Object.keys(found.hits).length;
    log(`run ${number}, ${view.id}: ${wrong.map(({ check, what }) => `NOT SO: ${check}: ${what}`).join('\n') || 'ok'}`);
  }

  async function disturb() {
    // One with `claude` is the measure for all: scripted agents leave the same files, and make no request.
    const calm = await run('Undisturbed', false);
    if (calm.result.status !== 'passed') throw new Error(`Undisturbed, it gave ${JSON.stringify(calm.result)}`);
    const onKill = (victim) => {
      kills.push(victim);
      log(`killed ${victim.kind} ${victim.pid}${victim.run ? ` of ${victim.run}` : ''}`);
    };
    const killing = killAtRandom({ seed, token, progress: progress.count, onKill, signal: done.signal });
    const numbers = Array(runs).keys();
    const user = async () => {
      for (const number of numbers) await runAndCheck(number, calm);
    };
    await Promise.all(Array.from({ length: atOnce }, user));
    done.abort();
    await killing;
    failures.push(...(await unreplayable(world)));
    await world.gw('engine', 'stop');
    // A spare shim exits when it sees that its worker has.
    await until(() => census(token).length === 0, 10_000).catch(() => {
      for (const { command } of census(token)) failures.push({ check: 'no process is left', what: command });
    });
  }

  let hasEnded = false;
  try {
    await Promise.race([disturb(), interrupted]);
    hasEnded = true;
  } finally {
    done.abort();
    await until(() => census(token).filter(kill).length === 0);
    if (keep && (failures.length > 0 || !hasEnded)) log(`The files are kept in ${world.root}`);
    else await world.close();
  }
  return report;
}
