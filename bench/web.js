// Times the web page in a real browser, at its stated size and at a tenth of it.
import { launchBrowser, linkTo } from '../test/support/browser.js';
import { until } from '../test/support/scratch.js';
import { agent, command, createWorld, gate } from '../test/support/world.js';
import { median, megabytes, printTable, residentBytes, startRuns } from './measure.js';

const REPEATS = 5;
const SIZES = [
  { runs: 100, diffLines: 500, logMegabytes: 10 },
  { runs: 1000, diffLines: 5000, logMegabytes: 100 },
];

const world = createWorld();
const browser = await launchBrowser();
const table = new Map();
const note = (measure, cell) => table.set(measure, [...(table.get(measure) ?? []), cell]);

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
  const project = await world.project({ pipeline: { stages: [gate('ask')] } });
  for (const size of SIZES) {
    await startRuns(world, project, size.runs - (await world.json('runs')).length, 10);
    await views(size);
  }
  const heads = SIZES.map((size) => `${size.runs} runs, ${size.diffLines} lines, ${size.logMegabytes} MB`);
  printTable(
    ['Measure', ...heads],
    [...table].map((row) => row.flat()),
  );
} finally {
  await Promise.all([browser.close(), world.close()]);
}
