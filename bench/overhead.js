// Times what users wait for, each against a floor measured in the same run.
import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { CACHE } from '../test/support/tools.js';
import { until } from '../test/support/scratch.js';
import { agent, command, createWorld, gate } from '../test/support/world.js';
import { gaps, many, median, REPEATS, sourceFiles, time, timings } from './measure.js';

const DISPATCHES = 20;

const world = createWorld();
const { row, print } = timings();

async function dispatches() {
  const project = await world.project({ pipeline: { stages: many(DISPATCHES, (name) => agent(name)) } });
  const claude = ['-c', 'echo Go | claude -p --tools Bash,Read,Edit,Write --strict-mcp-config'];
  for (let i = 0; i < DISPATCHES; i++) await world.launch('sh', claude, { cwd: project.dir, env: project.env }).done;
  const floor = median(gaps(project.requests.splice(0).map(({ at }) => at)));
  await project.run();
  row('Dispatch to dispatch', median(gaps(project.requests.map(({ at }) => at))), '`claude -p` in a loop', floor);

  const gated = await world.project({
    pipeline: { stages: many(REPEATS, (name) => [gate(`before-${name}`), agent(name)]).flat() },
  });
  const id = await gated.detach();
  const waits = [];
  for (let i = 0; i < REPEATS; i++) {
    await gated.gw('wait', id);
    const start = Date.now();
    await gated.gw('approve', id);
    waits.push((await until(() => gated.requests[i])).at - start);
  }
  row('`approve` to the next model request', median(waits), '`claude -p` in a loop', floor);
}

async function steps(node) {
  for (const count of [20, 200]) {
    const project = await world.project({ pipeline: { stages: many(count, (name) => command(name, 'true')) } });
    const whole = await time(() => project.gw('run', '-f', 'pipeline.yaml'), { repeats: 1 });
    row(`A command step, in a run of ${count}`, whole / count, '`node -e 0`', node);
  }
}

async function output() {
  for (const megabytes of [30, 300]) {
    const flood = `yes 'a line of output' | head -c ${megabytes}000000`;
    const project = await world.project({ pipeline: { stages: [command('flood', flood)] } });
    const floor = await time(() => world.launch('sh', ['-c', `${flood} | cat > flood.log`]).done, { repeats: 3 });
    row(
      `\`run\` of a command that prints ${megabytes} MB`,
      await time(() => project.gw('run', '-f', 'pipeline.yaml'), { repeats: 3 }),
      'a pipe to a file',
      floor,
    );
  }
}

async function snapshots() {
  const outfile = join(CACHE, 'workspace.mjs');
  await build({
    entryPoints: ['src/workspace/workspace.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    outfile,
  });
  const { openWorkspace } = await import(outfile);
  for (const count of [2000, 20_000]) {
    const project = await world.project({
      pipeline: { workspace: 'worktree', stages: [command('edit', 'echo >> src/1/1.js')] },
      files: { ...sourceFiles(count), '.gitignore': '.env' },
    });
    const { dir, env } = project;
    const repository = { root: dir, checkout: dir, prefix: '', within: '', uncaptured: ['.env'], copied: ['.env'] };
    const workspace = openWorkspace({ run: 'bench', repository, privateDir: `${dir}.private` }, env);
    copyFileSync(join(dir, '.git/index'), `${dir}.index`);
    const git = (...args) =>
      promisify(execFile)('git', args, { cwd: dir, env: { ...env, GIT_INDEX_FILE: `${dir}.index` } });
    let edits = 0;
    const edited = { repeats: 15, before: () => project.write({ 'src/1/1.js': `edit ${++edits}` }) };
    // Git reads again every file that is as new as its index, so both wait for that second to pass.
    await sleep(1500);
    const floor = await time(() => git('add', '-A').then(() => git('write-tree')), edited);
    row(
      `A snapshot, ${count} files`,
      await time(() => workspace.snapshot(), edited),
      '`git add -A`, `write-tree`',
      floor,
    );

    let added = 0;
    const bare = await time(
      () => world.launch('git', ['worktree', 'add', '--detach', `${dir}.${++added}`], { cwd: dir }).done,
      { repeats: 3 },
    );
    row(
      `A one-step worktree \`run\`, ${count} files`,
      await time(() => project.gw('run', '-f', 'pipeline.yaml'), { repeats: 3 }),
      '`git worktree add`',
      bare,
    );
  }
}

try {
  await world.gw('engine', 'start');
  const node = await time(() => world.launch(process.execPath, ['-e', '0']).done, { repeats: 21 });
  await dispatches();
  await output();
  await snapshots();
  await steps(node);
  print();
} finally {
  await world.close();
}
