// Times the dashboard, the MCP server and `stats`, each against a floor from the same run.
import { appendFileSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectMcp } from '../test/support/mcp-client.js';
import { until } from '../test/support/scratch.js';
import { inTerminal } from '../test/support/terminal.js';
import { CLI } from '../test/support/tools.js';
import { agent, command, createWorld, gate } from '../test/support/world.js';
import { many, median, REPEATS, time, timings } from './measure.js';

const KEYS_COUNT_AFTER_MS = 700;
const PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const PARSE_ALL = `for (const id of fs.readdirSync('.'))
  for (const line of fs.readFileSync(id + '/record.jsonl', 'utf8').split('\\n')) if (line) JSON.parse(line)`;

const world = createWorld();
const { row, print } = timings();

/** Copies of a real run, in a home of their own. */
async function stats() {
  const review = (index) => agent(`s${index}`, { agent: 'reader', verdicts: { pass: 'VERDICT: PASS' } });
  const project = await world.project({
    pipeline: { stages: many(30, (_, index) => (index % 5 ? command(`s${index}`, 'true') : review(index))) },
    files: { 'agents/reader.md': '---\ntools: Read\n---\nYou read.\n' },
    model: () => 'VERDICT: PASS',
  });
  const original = join(world.store, 'runs', (await project.run()).id);
  const env = { GATEWALK_HOME: join(world.root, 'copies') };
  const cwd = join(env.GATEWALK_HOME, 'runs');
  const node = (...args) => world.launch(process.execPath, args, { env, cwd }).done;
  let have = 0;
  for (const count of [1000, 10_000]) {
    for (; have < count; have++) {
      const copy = join(cwd, have.toString(16));
      for (const file of ['manifest.json', 'record.jsonl']) cpSync(join(original, file), join(copy, file));
      symlinkSync(join(original, 'blobs'), join(copy, 'blobs'));
    }
    const peak = Math.round(Number((await node('--import', PEAK, CLI, 'stats')).stderr) / 1024);
    const [ms, floorMs] = [await time(() => node(CLI, 'stats')), await time(() => node('-e', PARSE_ALL))];
    row(`\`stats\`, ${count} runs of 30 steps (${peak} MB)`, ms, 'parsing their records', floorMs);
  }
}

/** `connect` gives the function that answers gate N, which returns the moment at which it sent the answer. */
async function answering(measure, connect) {
  const stamp = (index) => command(`s${index}`, 'date +%s%3N >> times');
  const stages = many(REPEATS, (_, index) => [gate(`g${index}`), stamp(2 * index), stamp(2 * index + 1)]).flat();
  const project = await world.project({ pipeline: { stages } });
  const id = await project.detach();
  const answer = await connect(project, id);
  const [waits, gaps] = [[], []];
  for (let index = 0; index < REPEATS; index++) {
    await project.gw('wait', id);
    const sent = await answer(index);
    const [first, second] = await until(
      () => project.lines('times')[2 * index + 1] && project.lines('times').slice(-2),
    );
    waits.push(first - sent);
    gaps.push(second - first);
  }
  row(`${measure} to the next process`, median(waits), 'one step to the next', median(gaps));
  return id;
}

async function dashboard() {
  let terminal;
  await answering('Enter in the dashboard', async (project, id) => {
    terminal = await inTerminal(world, project, `dashboard ${id}`);
    return async (index) => {
      await terminal.sees(new RegExp(`g${index}#1[^]*approve`));
      await sleep(KEYS_COUNT_AFTER_MS);
      await terminal.type('1');
      await terminal.sees(/feedback/i);
      const sent = Date.now();
      await terminal.type('Enter');
      return sent;
    };
  });
  await terminal.close();
}

async function mcp() {
  let ask, client;
  const run_id = await answering('`gatewalk_gate_respond`', async (project, id) => {
    ({ ask, client } = await connectMcp(project));
    return async () => {
      const sent = Date.now();
      await ask('gate_respond', { run_id: id, approved: true });
      return sent;
    };
  });

  const log = join(world.store, 'runs', run_id, 'steps/s0#1/1/output.log');
  const logs = () => time(() => ask('logs', { run_id, stage: 's0' }));
  const megabyte = 'a line of the output\n'.repeat(50_000);
  appendFileSync(log, megabyte);
  const small = await logs();
  many(99, () => appendFileSync(log, megabyte));
  row('`gatewalk_logs`, a log of 100 MB', await logs(), 'a log of 1 MB', small);
  await client.close();
}

try {
  await dashboard();
  await mcp();
  await stats();
  print();
} finally {
  await world.close();
}
