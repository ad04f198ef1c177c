// Gatewalk against CCCP and takt, on the same pipelines, with the real claude and a model that answers at once.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCluster } from '../test/support/fleet.js';
import { connectMcp } from '../test/support/mcp-client.js';
import { until } from '../test/support/scratch.js';
import { CACHE, CLI, fromConda } from '../test/support/tools.js';
import { agent, createWorld, gate } from '../test/support/world.js';
import {
  gaps,
  many,
  median,
  megabytes,
  milliseconds,
  printTable,
  REPEATS,
  residentBytes,
  startRuns,
  time,
} from './measure.js';

const PEERS = ['@alevental/cccp@0.18.0', 'takt@0.39.0'];
const WAITING_RUNS = 1000;
const STAGES = 20;
const ROUNDS = 7;
const PGE_DISPATCHES = 8;

const peers = join(CACHE, 'peers');
const bin = (name) => join(peers, 'node_modules/.bin', name);
if (!existsSync(bin('takt')))
  execFileSync('npm', ['install', '--prefix', peers, '--omit=optional', '--ignore-scripts', ...PEERS]);
// CCCP needs Node 24, so all three commands get it. The engine and its floor are on the Node that runs this.
const node = fromConda('node', 'nodejs=24');
const TOOLS = {
  gatewalk: { name: 'gatewalk', node, script: CLI },
  cccp: { name: 'cccp', node, script: realpathSync(bin('cccp')) },
};

const world = createWorld({ NO_UPDATE_NOTIFIER: '1' });
const worker = (name) => agent(name, { type: 'agent' });
const files = { 'cccp.yaml': 'permission_mode: acceptEdits\n', 'agents/worker.md': 'You are the worker.\n' };

/** A project in which `start` runs the tool. CCCP finds runs in a database, so each project has its own. */
async function projectFor({ script }, list, model) {
  const project = await world.project({ pipeline: { name: 'bench', stages: list }, files, model });
  const env = { ...project.env, CCCP_DB_PATH: `${project.dir}.db` };
  const launch = (...args) => world.launch(node, [script, ...args], { cwd: project.dir, env });
  return { ...project, env, launch, start: (...args) => launch('run', '-f', 'pipeline.yaml', '-p', 'bench', ...args) };
}

async function stages(tool) {
  const { start, requests } = await projectFor(tool, many(STAGES, worker));
  return {
    requests,
    run: () => start('--headless').done,
    dryRun: () => start('--dry-run').done,
  };
}

/** The tools take turns, because a machine's speed drifts by more than they differ. */
async function inTurns(tools) {
  const taken = tools.map(() => ({ dispatch: [], dryRun: [] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, { requests, run, dryRun }] of tools.entries()) {
      requests.length = 0;
      await time(run, { repeats: 1 });
      taken[index].dispatch.push(...gaps(requests.map(({ at }) => at)));
      if (dryRun) taken[index].dryRun.push(await time(dryRun));
    }
  }
  return tools.map(({ requests, dryRun }, index) => ({
    dispatch: median(taken[index].dispatch),
    bytes: Buffer.byteLength(JSON.stringify(requests[0].body)),
    ...(dryRun && { dryRun: median(taken[index].dryRun) }),
  }));
}

/** takt has a language of its own. Its dry run, `prompt`, stops with an error on this workflow. */
async function takt() {
  const steps = many(STAGES, (name, index) => ({
    name,
    persona: './agents/worker.md',
    session: 'refresh',
    edit: true,
    instruction: `Do the ${name} stage.`,
    rules: [{ condition: 'Done', next: index + 1 < STAGES ? `s${index + 1}` : 'COMPLETE' }],
  }));
  const project = await world.project({ pipeline: { name: 'bench', initial_step: 's0', max_steps: STAGES, steps } });
  const args = ['--pipeline', '--skip-git', '--provider=claude', '--workflow=./pipeline.yaml', '--task=Go'];
  return {
    requests: project.requests,
    run: () => world.launch(node, [bin('takt'), ...args], { cwd: project.dir, env: project.env }).done,
  };
}

async function gates(tool) {
  const project = await projectFor(tool, many(REPEATS, (name) => [gate(`before-${name}`), worker(name)]).flat());
  const { child, done } = project.start('--no-tui');
  const { ask, client } = await connectMcp(project, tool);
  const waits = [];
  let held;
  for (let i = 0; i < REPEATS; i++) {
    const isOpen = (text) => text.includes(`before-s${i}`) && !text.startsWith('No ');
    await until(() => ask('gate_review').then(isOpen, () => false));
    // So as not to fall into step with a poll.
    await sleep(Math.random() * 1000);
    held = residentBytes(child.pid);
    const sent = Date.now();
    await ask('gate_respond', { approved: true });
    waits.push((await until(() => project.requests[i])).at - sent);
  }
  await Promise.all([done, client.close()]);
  return { answer: median(waits), held };
}

/** A `pge` stage that passes in its third round. Everything is killed during its last dispatch. */
async function kill(tool) {
  let release;
  const resumed = new Promise((done) => (release = done));
  const stage = {
    name: 'build',
    type: 'pge',
    task: 'Build it.',
    contract: { deliverable: 'out.md', max_iterations: 3 },
  };
  for (const role of ['planner', 'generator', 'evaluator']) stage[role] = { agent: 'worker' };
  const project = await projectFor(tool, [stage], async ({ all }) => {
    if (project.requests.length === PGE_DISPATCHES) await resumed;
    const file = resolve(project.dir, /## Output\n+.*?: (.+)/.exec(all)[1].trim());
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${Math.random()}\n\n### Overall: ${/evaluation-3/.test(file) ? 'PASS' : 'FAIL'}\n`);
    return 'Done.';
  });
  const { child } = project.start('--headless');
  await until(() => project.requests.length === PGE_DISPATCHES);
  const { ask, client } = await connectMcp(project, tool);
  const [id] = /\b[\da-f]{8}/.exec(await ask('runs'));
  await client.close();
  const engine = tool.name === 'cccp' ? [] : Object.values((await world.json('engine', 'status')).pids);
  for (const pid of [child.pid, ...engine]) process.kill(pid, 'SIGKILL');
  release();
  await time(() => project.launch('resume', '-p', 'bench', '-r', id, '--headless').done, { repeats: 1 });
  return { repeated: project.requests.length - PGE_DISPATCHES };
}

async function waitingRuns() {
  await world.gw('engine', 'stop');
  await startRuns(world, await world.project({ pipeline: { stages: [gate('ask')] } }), WAITING_RUNS, 1);
  const { pids } = await world.json('engine', 'status');
  const spareShims = execFileSync('pgrep', ['-P', String(pids.worker)], { encoding: 'utf8' }).match(/\d+/g);
  const ours = [...Object.values(pids), ...spareShims].map(residentBytes);
  await world.gw('engine', 'stop');
  const bare = await createCluster('--db-filename', join(world.root, 'bare.db'));
  const serve = (count) => bare.launch(process.execPath, [resolve('bench/bare-temporal.js'), count]);
  await serve(0).done;
  const { child, output } = serve(WAITING_RUNS);
  while (!output.stdout.includes('waiting') && child.exitCode === null) await sleep(100);
  const floor = residentBytes(child.pid) + residentBytes(bare.server.pid);
  await bare.close();
  return { ours: ours.reduce((a, b) => a + b), floor };
}

try {
  await world.gw('engine', 'start');
  const [ours, cccp, other] = await inTurns([await stages(TOOLS.gatewalk), await stages(TOOLS.cccp), await takt()]);
  Object.assign(ours, await gates(TOOLS.gatewalk), await kill(TOOLS.gatewalk));
  Object.assign(cccp, await gates(TOOLS.cccp), await kill(TOOLS.cccp));
  const against = (peer, key, show) =>
    key in peer ? `${show(peer[key])} (${(ours[key] / peer[key]).toFixed(2)}x)` : '';
  const row = (name, key, show) => [name, show(ours[key]), against(cccp, key, show), against(other, key, show)];
  const memory = await waitingRuns();
  printTable(
    ['Measure', 'Gatewalk', 'CCCP', 'takt'],
    [
      row('Model requests repeated after a kill', 'repeated', String),
      row('Gate answer by MCP to the next model request', 'answer', milliseconds),
      row('A model request of a default agent', 'bytes', (bytes) => `${Math.round(bytes / 1000)} kB`),
      row('Dispatch to dispatch', 'dispatch', milliseconds),
      row('`run --dry-run`, 20 stages', 'dryRun', milliseconds),
      [
        `Memory of ${WAITING_RUNS} waiting runs`,
        `${megabytes(memory.ours)} (${(memory.ours / memory.floor).toFixed(2)}x bare Temporal's ${megabytes(memory.floor)})`,
        `${megabytes(cccp.held)} each`,
        '',
      ],
    ],
  );
} finally {
  await world.close();
}
