// Whether a step costs more late in a long run than early. It needs Linux, and takes a number of steps.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { command, createWorld, gate } from '../test/support/world.js';

const STEPS = Number(process.argv[2] ?? 10_000);
const BATCH = 100;
const MOST_GROWTH = 1.5;
const TICK_MS = 1000 / Number(execFileSync('getconf', ['CLK_TCK']));

const batches = Math.ceil(STEPS / BATCH);
const times = (count, name, script, goto) =>
  command(name, `${script}; [ $ROUND = ${count} ]`, {
    env: { ROUND: '{iteration}' },
    on: { fail: { goto, loop: name } },
  });

/** Each batch is 97 commands that each leave a new tree, a gate, a commit, and the command that goes round. */
const pipeline = {
  workspace: 'worktree',
  loops: { work: BATCH, again: batches },
  stages: [
    { name: 'batch', type: 'group', stages: [times(BATCH - 3, 'work', 'echo $GATEWALK_STEP > file-$ROUND', 'work')] },
    gate('agree'),
    { name: 'commit', type: 'commit', requires: ['agree'] },
    times(batches, 'again', 'true', 'batch'),
  ],
};

/** With that of the children that it has waited for: every shim, command and git is the worker's. See proc_pid_stat(5). */
function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
}

const memoryMb = (pid) => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

/** Work that never changes, which shows how far the machine's own speed has moved. */
function floorMs() {
  const before = cpuMs(process.pid);
  for (let i = 0; i < 5; i++) execFileSync(process.execPath, ['-e', '0']);
  return (cpuMs(process.pid) - before) / 5;
}

async function measure(world) {
  const project = await world.project({ pipeline });
  const id = await project.detach();
  const { worker, server } = (await world.json('engine', 'status')).pids;
  const meter = () => ({ wall: performance.now(), cpu: cpuMs(worker) + cpuMs(server) });
  const samples = [];
  for (let start, view = await project.json('wait', id); view.status !== 'passed';) {
    if (view.status !== 'waiting') throw new Error(`The run is ${view.status}: ${JSON.stringify(view.reason)}`);
    const end = meter();
    // Nothing is taken before the first gate: the engine's warming up would flatter the ratio.
    if (start) {
      samples.push({
        cpu: (end.cpu - start.cpu) / BATCH,
        wall: (end.wall - start.wall) / BATCH,
        floor: floorMs(),
        memory: memoryMb(worker) + memoryMb(server),
      });
      console.error(view.gates[0].id, JSON.stringify(samples.at(-1)));
    }
    start = meter();
    await project.gw('approve', id, '--feedback', `Go on from ${view.gates[0].id}.`);
    view = await project.json('wait', id);
  }
  const commits = Number(project.git('rev-list', '--count', '--branches', '--not', 'main'));
  if (commits !== batches) throw new Error(`The run made ${commits} commits, and not ${batches}`);
  return samples;
}

const world = createWorld();
const samples = await measure(world).finally(world.close);
const tenth = Math.ceil(samples.length / 10);
const mean = (some, key) => some.reduce((sum, sample) => sum + sample[key], 0) / some.length;
const ends = (key) => [mean(samples.slice(0, tenth), key), mean(samples.slice(-tenth), key)];
const growth = (key) => ends(key)[1] / ends(key)[0];
const row = (title, key, unit) =>
  `| ${[title, ...ends(key).map((value) => `${Math.round(value)} ${unit}`), `${growth(key).toFixed(2)}x`].join(' | ')} |`;

console.log(`| ${batches * BATCH} steps | First tenth | Last tenth | Ratio |\n| --- | --: | --: | --: |`);
console.log(row('CPU time of a step', 'cpu', 'ms'));
console.log(row('CPU time of `node -e 0`, alongside', 'floor', 'ms'));
console.log(row('Wall time of a step', 'wall', 'ms'));
console.log(row('Memory of the server and the worker', 'memory', 'MB'));
process.exitCode = growth('cpu') / growth('floor') > MOST_GROWTH ? 1 : 0;
