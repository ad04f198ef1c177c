import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { bash, pathUnder } from '../support/model.js';
import { claimsOf } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { CLI } from '../support/tools.js';
import { agent, command, createWorld, gate, HOLD } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

/** Everything that Temporal has stored, in any table. */
const database = () =>
  readdirSync(join(world.store, 'engine'))
    .filter((name) => name.startsWith('temporal.db'))
    .map((name) => readFileSync(join(world.store, 'engine', name), 'latin1'))
    .join('');

test('values full of quotes, braces and substitutions stay data', async () => {
  const value = `/clear "q" 'q' $(touch pwned) \`touch pwned\` $HOME {other} {{other}} {{#if other}} \\n $& @secret.txt\n; touch pwned é\u{1F600}`;
  const project = await world.project({
    files: { 'secret.txt': 'FILE-CONTENT' },
    pipeline: {
      variables: { other: 'EXPANDED', wrapped: '<{task}>' },
      stages: [
        command('echo', 'printf %s "$V"', { env: { V: '{task}' } }),
        agent('say', { task: '{echo.stdout}' }),
        command('keep', 'printf %s "$V" > kept', { env: { V: '{wrapped}{say.summary}' } }),
      ],
    },
    model: () => value,
  });
  expect((await project.run(value)).status).toBe('passed');
  expect(project.read('kept')).toBe(`<${value}>${value}`);
  expect(project.requests[0].all).toContain(value);
  expect(project.requests[0].all).not.toContain('FILE-CONTENT');
  expect(project.read('pwned')).toBeUndefined();
});

test('escape sequences in output never reach the terminal', async () => {
  const escapes = String.raw`printf 'a\033[2J\033]0;title\007b\rc\302\233d'; false`;
  const project = await world.project({ pipeline: { stages: [command('noisy', escapes)] } });
  const { stdout } = await project.gw('run', '-f', 'pipeline.yaml');
  const others = await Promise.all(
    [['logs'], ['logs', '--json'], ['status', '--json']].map((args) => project.gw(...args, stdout.slice(0, 12))),
  );
  expect(stdout).toContain('abc');
  for (const text of [stdout, ...others.map((each) => each.stdout)])
    expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test("a task past the model's context is handed over as a file", async () => {
  const task = `${'A long task.\n'.repeat(242_000)}The last line.`;
  const project = await world.project({
    files: { 'task.md': task },
    pipeline: { model: 'haiku', stages: [agent('work', { task: undefined, task_file: 'task.md' })] },
    model(request) {
      if (request.all.length > 800_000)
        return { error: { status: 400, message: 'prompt is too long: 900000 tokens > 200000 maximum' } };
      return request.turn > 0
        ? 'Done.'
        : { tool: { name: 'Read', input: { file_path: pathUnder('# Task', request), offset: 242_001, limit: 1 } } };
    },
  });
  expect((await project.run()).status).toBe('passed');
  expect(project.requests.at(-1).last).toContain('The last line.');
});

test('a 3 MB task reaches the model once, and a command by file', async () => {
  const task = 'word '.repeat(600_000);
  const stages = [
    agent('work', { task: '{task}', inputs: 'task.md' }),
    command('size', 'wc -c < "$TASK" > size', { env_files: { TASK: '{task}' } }),
  ];
  const project = await world.project({ files: { 'task.md': task }, pipeline: { stages } });
  expect((await project.run('--task-file', 'task.md')).status).toBe('passed');
  expect(project.requests[0].all).toContain(task.trim());
  expect(project.requests[0].all.length).toBeLessThan(task.length + 10_000);
  expect(Number(project.read('size'))).toBe(task.length);

  project.write({ 'pipeline.yaml': { stages: [agent('work'), command('size', 'true', { env: { TASK: '{task}' } })] } });
  expect(await project.gw('run', '-f', 'pipeline.yaml', '--task-file', 'task.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('env_files'),
  });
  expect(project.requests).toHaveLength(1);
});

test('a command that prints 300 MB is logged whole, in flat memory', async () => {
  const project = await world.project({
    pipeline: {
      stages: [
        command('flood', `yes 'a line of output' | head -c 300000000; echo THE END; ${HOLD}`),
        command('keep', 'printf %s "$TAIL" > tail', { env: { TAIL: '{flood.stdout}' } }),
      ],
    },
  });
  const id = await project.detach();
  await until(() => project.read('started'));
  const shimKb = Number(
    (await world.launch('ps', ['-o', 'rss=', '-p', String(claimsOf(world, id)[0].shim.pid)]).done).stdout,
  );
  expect(shimKb).toBeLessThan(200_000);
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
  expect(project.read('tail')).toMatch(/^\[\d+ earlier bytes left out\][^]{60000,70000}THE END$/);
  expect(statSync(join(world.store, 'runs', id, 'steps/flood#1/1/output.log')).size).toBe(300_000_008);

  const script = '"$0" --max-old-space-size=64 "$1" logs "$2" --stage flood | wc -l';
  expect(Number((await world.launch('sh', ['-c', script, process.execPath, CLI, id]).done).stdout)).toBe(17_647_061);
});

test("two shells' runs each see their own environment, and Temporal sees no text", async () => {
  const secrets = (who) =>
    ['ENV', 'TASK', 'OUTPUT', 'REPLY', 'FEEDBACK', 'ROLE', 'ERROR'].map((kind) => `${kind}-of-${who}`);
  async function shellOf(who) {
    const [env, task, output, reply, feedback, role, error] = secrets(who);
    const project = await world.project({
      env: { SECRET: env, [`ONLY_${who}`]: '1' },
      files: { 'agents/worker.md': role },
      pipeline: {
        stages: [
          gate('go', { prompt: '{task}' }),
          command('show', `echo "$SECRET $ONLY_one$ONLY_two" > by-command; echo ${output}`),
          agent('work', { task: '{task} {show.stdout}' }),
          command('bad', `echo '${error}' > "$GATEWALK_OUTPUTS"`, { outputs: ['x'] }),
        ],
      },
      model: ({ turn }) => (turn === 0 ? bash('echo "$SECRET" > by-agent') : reply),
    });
    const id = await project.detach(task);
    await project.gw('wait', id);
    return { project, id, env, feedback, error };
  }
  const shells = [await shellOf('one'), await shellOf('two')];
  const environments = join(world.store, 'environments');
  const modes = [world.store, ...readdirSync(environments).map((name) => join(environments, name))].map(
    (path) => statSync(path).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600]);

  await Promise.all(shells.map(({ id, feedback }) => world.gw('approve', id, '--feedback', feedback)));
  for (const { project, id, env, error } of shells) {
    expect((await world.json('wait', id)).reason.message).toContain(error.slice(0, 8));
    expect([project.lines('by-command'), project.lines('by-agent')]).toEqual([[`${env} 1`], [env]]);
  }
  const stored = database();
  expect(stored).toContain('show#1');
  expect(
    [...secrets('one'), ...secrets('two'), 'dummy-key', shells[0].project.dir].filter((secret) =>
      stored.includes(secret),
    ),
  ).toEqual([]);
  expect(readdirSync(environments)).toEqual([]);
});
