// Times the web page in a real browser, at its stated size and at a tenth of it. Run it with `node bench/web.js`.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { launchBrowser, linkTo } from '../test/support/browser.js';
import { until } from '../test/support/scratch.js';
import { ROOT } from '../test/support/tools.js';
import { agent, command, createWorld, gate } from '../test/support/world.js';

const REPEATS = 5;
const SIZES = [
  { runs: 100, diffLines: 500, logMegabytes: 10 },
  { runs: 1000, diffLines: 5000, logMegabytes: 100 },
];

// A thousand commands would take minutes to load, so one process starts all the runs. One in ten waits at its gate.
const STARTER = join(ROOT, 'dist/bench-starter.js');
const STARTER_SOURCE = `
  import { openSession } from './src/runs/session.ts';
  import { startRun } from './src/runs/start.ts';
  import { waitForRun } from './src/runs/view.ts';
  const session = await openSession(console.error);
  const numbers = Array(Number(process.argv[2])).keys();
  await Promise.all([1, 2, 3, 4].map(async () => {
    for (const number of numbers) {
      const { id } = await startRun(session, { pipeline: 'pipeline.yaml', headless: number % 10 > 0 });
      await waitForRun(session, id, ({ status }) => status !== 'running');
    }
  }));
  process.exit();`;

const world = createWorld();
const browser = await launchBrowser();
const table = new Map();
const note = (measure, cell) => table.set(measure, [...(table.get(measure) ?? []), cell]);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const residentBytes = (pid) => 1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]));

/** From the start of loading, in a new tab, until the selector is on the page. */
async function open(context, url, selector) {
  const page = await context.newPage();
  await page.goto(url, { waitUntil: 'commit' });
  const shown = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  const ms = await shown.jsonValue();
  const devtools = await context.newCDPSession(page);
  await devtools.send('HeapProfiler.collectGarbage');
  const { usedSize: heap } = await devtools.send('Runtime.getHeapUsage');
  await page.close();
  return { ms, heap };
}

async function views({ diffLines, logMegabytes }) {
  const edit = `sed -i 's/= /= 1 + /' big.js; yes 'a line of output' | head -c ${logMegabytes}000000`;
  const project = await world.project({
    pipeline: { stages: [agent('plan'), command('edit', edit), gate('ask')] },
    files: { 'big.js': Array.from({ length: diffLines / 2 }, (_, i) => `export const v${i} = ${i};\n`).join('') },
  });
  const id = await project.detach();
  await project.gw('wait', id);
  await world.gw('engine', 'stop');
  const { web, pids } = await world.json('engine', 'start');
  const context = await browser.newContext();
  const repeated = async (url, selector) => {
    const samples = [];
    for (let i = 0; i < REPEATS; i++) samples.push(await open(context, url, selector));
    return { ms: median(samples.map(({ ms }) => ms)), heap: Math.max(...samples.map(({ heap }) => heap)) };
  };
  const before = residentBytes(pids.worker);
  const cold = await open(context, web, '.row');
  const floor = await repeated(linkTo(web, '/nothing'), '.empty');
  const noteTime = (measure, ms) => note(measure, `${Math.round(ms)} ms (${(ms / floor.ms).toFixed(1)}x)`);
  noteTime('The floor: a view with no data', floor.ms);
  noteTime('Inbox, the first request to a new engine', cold.ms);
  const heaps = [];
  for (const [name, path, selector] of [
    ['Inbox', '/', '.row'],
    ['Runs', '/runs', '.row'],
    ['Run', `/runs/${id}`, '.node'],
    ['Gate, with the diff', `/runs/${id}/gates/ask%231`, '.diff-line'],
    ['Step, with the log', `/runs/${id}/steps/edit%231`, '.log'],
    ['Prompts', `/runs/${id}/prompts`, '[aria-label="Prompt"] pre'],
    ['Statistics', '/stats', '.tiles'],
  ]) {
    const { ms, heap } = await repeated(linkTo(web, path), selector);
    noteTime(name, ms);
    heaps.push(heap);
  }
  note("The page's largest heap", megabytes(Math.max(...heaps)));
  note("The worker's memory, before and after", [before, residentBytes(pids.worker)].map(megabytes).join(', '));
  noteTime("From the click to the next step's process", await click(context, web));
  await context.close();
}

async function click(context, link) {
  const rounds = Array.from({ length: REPEATS }, (_, i) => i);
  const stages = rounds.flatMap((i) => [gate(`ask${i}`), command(`go${i}`, 'date +%s%3N >> times')]);
  const project = await world.project({ pipeline: { stages } });
  const id = await project.detach();
  const page = await context.newPage();
  const waits = [];
  for (const i of rounds) {
    await project.gw('wait', id);
    await page.goto(linkTo(link, `/runs/${id}/gates/ask${i}%231`));
    const approve = page.getByRole('button', { name: /^approve goes on/ });
    const at = await approve.evaluate((button) => (button.click(), Date.now()));
    waits.push((await until(() => project.lines('times')[i])) - at);
  }
  return median(waits);
}

try {
  const stdin = { contents: STARTER_SOURCE, resolveDir: ROOT };
  await build({ stdin, outfile: STARTER, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
  const { dir: cwd } = await world.project({ pipeline: { stages: [gate('ask')] } });
  for (const size of SIZES) {
    const missing = size.runs - (await world.json('runs')).length;
    const { code, stderr } = await world.launch(process.execPath, [STARTER, missing], { cwd }).done;
    if (code !== 0) throw new Error(stderr);
    await views(size);
  }
  console.log(`${cpus().length} cores (${cpus()[0].model}), Chromium ${browser.version()}.\n`);
  const heads = SIZES.map((size) => `${size.runs} runs, ${size.diffLines} lines, ${size.logMegabytes} MB`);
  for (const cells of [['Measure', heads], ['---', heads.map(() => '--:')], ...table])
    console.log(`| ${cells.flat().join(' | ')} |`);
} finally {
  rmSync(STARTER, { force: true });
  await Promise.all([browser.close(), world.close()]);
}
