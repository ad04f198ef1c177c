// Times `stats` and the MCP server, each against a floor from the same run.
import { appendFileSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { connectMcp } from '../test/support/mcp-client.js';
import { until } from '../test/support/scratch.js';
import { CLI } from '../test/support/tools.js';
import { agent, command, createWorld, gate } from '../test/support/world.js';
import { many, median, REPEATS, time, timings } from './measure.js';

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

async function mcp() {
  const stamp = (index) => command(`s${index}`, 'date +%s%3N >> times');
  const stages = many(REPEATS, (_, index) => [gate(`g${index}`), stamp(2 * index), stamp(2 * index + 1)]).flat();
  const project = await world.project({ pipeline: { stages } });
  const { ask, start, client } = await connectMcp(project);
  const run_id = await start();
  const [waits, gaps] = [[], []];
  while (waits.length < REPEATS) {
    await ask('wait', { run_id });
    const [seen, sent] = [project.lines('times').length, Date.now()];
    await ask('gate_respond', { run_id, approved: true });
    const [first, second] = await until(() => project.lines('times')[seen + 1] && project.lines('times').slice(seen));
    waits.push(first - sent);
    gaps.push(second - first);
  }
  row('`gatewalk_gate_respond` to the next process', median(waits), 'one step to the next', median(gaps));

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
  await mcp();
  await stats();
  print();
} finally {
  await world.close();
}
