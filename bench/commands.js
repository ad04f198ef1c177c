// Times every command and MCP tool, warm and cold, at a usual size and at ten times that.
import { connectMcp } from '../test/support/mcp-client.js';
import { command, createWorld, gate } from '../test/support/world.js';
import { many, median, milliseconds, printTable, sourceFiles, startRuns, time } from './measure.js';

const USUAL = { stages: 20, runs: 50, files: 2000, logMb: 10 };
const WARM_ROUNDS = 3;

const task = (number) =>
  `### Task ${number}: Part ${number}\n\n**Files:**\n- Create: \`new/${number}.js\`\n\nRun: \`node --check new/${number}.js\`\n`;

/** A project with one long run, which has changed a tenth of the files and waits at its gate, among many short ones. */
async function prepare(world, { stages, runs, files, logMb }) {
  const long = [
    command(
      'flood',
      `yes 'a line of output' | head -c ${logMb}000000 > "$GATEWALK_ARTIFACT_DIR/flood.txt"; cat "$GATEWALK_ARTIFACT_DIR/flood.txt"`,
    ),
    command('edit', 'for file in src/*0/*; do echo >> $file; done'),
    ...many(stages - 3, (name) => command(name, 'true')),
    gate('ask'),
  ];
  const short = [command('edit', 'echo $GATEWALK_RUN > src/1/1.js'), gate('ask'), { name: 'commit', type: 'commit' }];
  const project = await world.project({
    pipeline: { workspace: 'worktree', stages: long },
    files: {
      ...sourceFiles(files),
      'short.yaml': { workspace: 'worktree', stages: short },
      'pipeline.test.yaml': { pipeline: 'pipeline.yaml', cases: [{ name: 'passes', stages: { ask: 'approve' } }] },
      'plan.md': `# Plan\n\n${many(stages, (_, index) => task(index + 1)).join('\n')}`,
    },
  });
  const id = await project.detach();
  await project.gw('wait', id);
  await startRuns(world, await world.project({ pipeline: { stages: [gate('ask')] } }), runs - 1, 10);
  return { project, id };
}

async function commands({ project, id }, timed) {
  const gw = (...args) => timed(`\`${args[0]}\``, () => project.gw(...args));
  for (const name of ['check', 'graph']) await gw(name, '-f', 'pipeline.yaml');
  await gw('test', 'pipeline.test.yaml');
  await gw('plan', 'plan.md');
  for (const name of ['init', 'examples']) await gw(name, '--dry-run');
  for (const name of ['schema', 'verify', 'doctor', 'stats', 'runs', 'gates', 'ui']) await gw(name);
  for (const name of ['status', 'wait', 'logs', 'diff']) await gw(name, id);

  const start = async () => (await gw('run', '-f', 'short.yaml', '--detach')).stdout.trim();
  const run = await start();
  await project.gw('wait', run);
  await gw('steer', run, 'Keep it small.');
  await gw('pause', run, '--now');
  await gw('resume', run, '--detach');
  await project.gw('wait', run);
  await gw('approve', run);
  await project.gw('wait', run);
  for (const name of ['land', 'clean']) await gw(name, run);
  const unwanted = await start();
  await project.gw('wait', unwanted);
  await gw('cancel', unwanted);
}

async function tools({ project, id }, timed, connection) {
  const ask = (name, args) => timed(`\`gatewalk_${name}\``, async () => (await connection()).ask(name, args));
  await ask('runs');
  for (const name of ['status', 'wait', 'gate_review', 'logs', 'diff']) await ask(name, { run_id: id });
  await ask('artifacts', { run_id: id, read: 'flood.txt' });

  const [run_id] = /\w{12}/.exec(await ask('start', { pipeline: 'short.yaml' }));
  await project.gw('wait', run_id);
  await ask('steer', { run_id, text: 'Keep it small.' });
  await ask('pause', { run_id, now: true });
  await ask('resume', { run_id });
  await project.gw('wait', run_id);
  await ask('gate_respond', { run_id, approved: false });
  await project.gw('resume', run_id, '--detach');
  await ask('cancel', { run_id });
}

/** Gives the warm and the cold time of each. A cold command finds the engine stopped, and a cold tool its server. */
async function measure(size) {
  const world = createWorld();
  const times = new Map();
  const timer = (kind, before) => async (name, work) => {
    let result;
    const ms = await time(async () => (result = await work()), { repeats: 1, before });
    if (!times.has(name)) times.set(name, { warm: [], cold: [] });
    times.get(name)[kind].push(ms);
    return result;
  };
  let mcp;
  const connection = async () => (mcp ??= await connectMcp(subject.project));
  const disconnect = () => mcp?.client.close().then(() => (mcp = undefined));
  let subject;
  try {
    subject = await prepare(world, size);
    for (let round = 0; round < WARM_ROUNDS; round++) await commands(subject, timer('warm'));
    await commands(
      subject,
      timer('cold', () => world.gw('engine', 'stop')),
    );
    await tools(subject, timer('cold', disconnect), connection);
    for (let round = 0; round < WARM_ROUNDS; round++) await tools(subject, timer('warm'), connection);
    return { times, floor: await time(() => world.launch(process.execPath, ['-e', '0']).done, { repeats: 21 }) };
  } finally {
    await disconnect();
    await world.close();
  }
}

const usual = await measure(USUAL);
const large = await measure(Object.fromEntries(Object.entries(USUAL).map(([key, value]) => [key, 10 * value])));
const cell = ({ times, floor }, name, kind) => {
  const ms = median(times.get(name)[kind]);
  return `${milliseconds(ms)} (${(ms / floor).toFixed(1)}x)`;
};
printTable(
  ['', 'Warm', 'At ten times', 'Cold', 'At ten times'],
  [...usual.times.keys()].map((name) => [
    name,
    ...['warm', 'cold'].flatMap((kind) => [cell(usual, name, kind), cell(large, name, kind)]),
  ]),
);
console.log(`\nThe floor, \`node -e 0\`, took ${milliseconds(usual.floor)} and ${milliseconds(large.floor)}.`);
