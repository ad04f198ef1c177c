import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../support/tools.js';
import { CONFIGURED, team } from '../support/team.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const prefix = join(world.root, 'installed');
const npm = (...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd: ROOT, encoding: 'utf8' });

async function installed(args, options) {
  const { stdout, stderr } = await world.launch(join(prefix, 'bin/gatewalk'), [...args, '--json'], options).done;
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

// With no scripts, so nothing can be built on the way in.
beforeAll(() => {
  const tarball = npm('pack', '--ignore-scripts', '--pack-destination', world.root).trim().split('\n').at(-1);
  npm('install', '--global', '--prefix', prefix, '--prefer-offline', '--ignore-scripts', join(world.root, tarball));
}, 300_000);

test('from the tarball, the demo passes and the page shows it', async () => {
  const { id, status } = await installed(['demo']);
  expect(status).toBe('passed');
  const { api, token } = await installed(['ui']);
  const listed = await fetch(`${api}/runs`, { headers: { authorization: `Bearer ${token}` } });
  expect(await listed.text()).toContain(id);
  expect((await fetch(new URL('/page.js', api))).headers.get('content-type')).toContain('javascript');
});

test('and a shipped pipeline ends in a commit', async () => {
  const project = await world.project({ pipeline: '', files: CONFIGURED, model: team() });
  const run = await installed(['run', 'gated', 'Add a part', '--headless'], { cwd: project.dir, env: project.env });
  expect(run.status).toBe('passed');
  expect(project.git('rev-list', '--count', `main..${run.branch}`)).toBe('1');
});
