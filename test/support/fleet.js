// A Temporal server, a git remote, and workers that each have a home of their own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { startModel } from './model.js';
import { until } from './scratch.js';
import { CLI } from './tools.js';
import { createWorld } from './world.js';

/** A world whose commands go to a server of its own, as to an outside cluster. */
export async function createCluster(...more) {
  const port = await getPort({ host: '127.0.0.1' });
  const world = createWorld({ TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
  const args = `server start-dev --ip 127.0.0.1 --port ${port} --headless`.split(' ');
  const faster = ['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'];
  const server = world.launch('temporal', [...args, ...faster, ...more]);
  await until(() => server.output.stdout.includes('Server:'));
  return { ...world, server: server.child };
}

/** `answer` is the model that all its workers' agents talk to. */
export async function createFleet(answer = () => 'Done.') {
  const world = await createCluster();
  const remote = join(world.root, 'fleet.git');
  const model = await startModel(answer);
  const git = (...args) =>
    execFileSync('git', args, { cwd: remote, env: world.env, encoding: 'utf8', maxBuffer: 2 ** 28 }).trim();
  execFileSync('git', ['init', '--quiet', '--bare', remote], { env: world.env });
  world.env.GATEWALK_REMOTE = remote;
  const workers = new Set();
  const newHome = () => mkdtempSync(join(world.root, 'home-'));

  /** Its steps find its name in WORKER. */
  async function worker(name, { args = [], home = newHome(), env } = {}) {
    const started = world.launch(process.execPath, [CLI, 'worker', ...args], {
      env: { HOME: home, WORKER: name, ANTHROPIC_BASE_URL: model.url, ...env },
    });
    await until(() => started.output.stderr.includes('polling') || started.child.exitCode !== null);
    const self = {
      ...started,
      name,
      home,
      async kill() {
        started.child.kill('SIGKILL');
        await started.done;
        workers.delete(self);
      },
      wipe: () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
    };
    workers.add(self);
    return self;
  }

  return {
    world,
    remote,
    git,
    worker,
    newHome,
    requests: model.requests,
    /** All that the remote holds, as text. */
    everything: () => git('cat-file', '--batch', '--batch-all-objects'),
    dismiss: () => Promise.all([...workers].map((each) => each.kill())),
    close: () => Promise.all([world.close(), model.close()]),
  };
}
