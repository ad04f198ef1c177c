import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../test/support/tools.js';

export const REPEATS = 7;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const gaps = (times) => times.slice(1).map((time, index) => time - times[index]);
export const many = (count, make) => Array.from({ length: count }, (_, index) => make(`s${index}`, index));
export const sourceFiles = (count) =>
  Object.fromEntries(many(count, (_, index) => [`src/${index % 500}/${index}.js`, `export default ${index};\n`]));
export const residentBytes = (pid) => 1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]));
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
export const milliseconds = (ms) => `${Math.round(ms)} ms`;

/** The median time of the work. If that is a process, it must pass or be waiting. */
export async function time(work, { repeats = REPEATS, before } = {}) {
  const samples = [];
  for (let i = 0; i < repeats; i++) {
    await before?.();
    const start = performance.now();
    const { code = 0, stderr, stdout } = await work();
    if (code !== 0 && code !== 3) throw new Error(stderr || stdout);
    samples.push(performance.now() - start);
  }
  return median(samples);
}

export function printTable(heads, rows) {
  for (const cells of [heads, heads.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}

/** A table of times against floors. */
export function timings() {
  const rows = [];
  return {
    row: (measure, ms, floor, floorMs) =>
      rows.push([measure, milliseconds(ms), floor, `${(ms / floorMs).toFixed(2)}x`]),
    print: () => printTable(['Measure', 'Median', 'Floor', 'Ratio'], rows),
  };
}

const STARTER = `
  import { openSession } from './src/runs/session.ts';
  import { startRun } from './src/runs/start.ts';
  import { waitForRun } from './src/runs/view.ts';
  const session = await openSession(console.error);
  const [count, waitEvery] = process.argv.slice(2).map(Number);
  const numbers = Array(count).keys();
  await Promise.all([1, 2, 3, 4].map(async () => {
    for (const number of numbers) {
      const { id } = await startRun(session, { pipeline: 'pipeline.yaml', headless: number % waitEvery > 0 });
      await waitForRun(session, id, ({ status }) => status !== 'running');
    }
  }));
  process.exit();`;

/** A thousand commands would take minutes to load, so one process starts them all. One in `waitEvery` waits at its gate. */
export async function startRuns(world, { dir: cwd }, count, waitEvery) {
  const outfile = join(ROOT, 'dist/bench-starter.js');
  const stdin = { contents: STARTER, resolveDir: ROOT };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
  const { code, stderr } = await world.launch(process.execPath, [outfile, count, waitEvery], { cwd }).done;
  rmSync(outfile);
  if (code !== 0) throw new Error(stderr);
}
