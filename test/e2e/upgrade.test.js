import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { ROOT } from '../support/tools.js';
import { agent, command, createWorld, HOLD } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

function installAs(version) {
  const dir = join(world.root, version);
  for (const folder of ['dist', 'library']) cpSync(join(ROOT, folder), join(dir, folder), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ ...manifest, version }));
  return { dir, gw: (args, options) => world.launch('node', [join(dir, 'dist/gatewalk.cjs'), ...args], options).done };
}

test('a newer CLI replaces an older engine while an agent works, and an older CLI leaves it be', async () => {
  const project = await world.project({
    pipeline: { stages: [agent('work'), command('after', 'echo ran >> after')] },
    model: ({ turn }) => [bash(HOLD), 'Done.'][turn],
  });
  const older = installAs('0.0.9');
  const { stdout } = await older.gw(['run', '-f', 'pipeline.yaml', '--detach'], { cwd: project.dir, env: project.env });
  await until(() => project.read('started'));
  const pids = async () => (await world.json('engine', 'status')).pids;
  const before = await pids();

  expect((await world.gw('runs')).stderr).toContain('Replacing an older engine');
  const after = await pids();
  expect(after.worker).not.toBe(before.worker);
  await older.gw(['runs']);
  expect(await pids()).toEqual(after);

  rmSync(older.dir, { recursive: true });
  project.write({ release: '' });
  expect((await project.json('wait', stdout.trim())).status).toBe('passed');
  expect([project.requests.length, project.lines('started'), project.lines('after')]).toEqual([
    2,
    ['started'],
    ['ran'],
  ]);
});
