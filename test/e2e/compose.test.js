// No container is started. The file is checked by Compose, and Gatewalk's own services' commands are run bare.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { createFleet } from '../support/fleet.js';
import { until } from '../support/scratch.js';
import { CLI, ROOT } from '../support/tools.js';

let fleet;
beforeAll(async () => {
  fleet = await createFleet();
});
afterAll(() => fleet.close());

const GIVEN = { POSTGRES_PASSWORD: 'chosen', GATEWALK_REMOTE: 'given' };
const config = (env) =>
  fleet.world.launch('docker-compose', ['--env-file', '/dev/null', 'config', '--format', 'json'], { cwd: ROOT, env })
    .done;
const services = async () => JSON.parse((await config(GIVEN)).stdout).services;

test.each(Object.keys(GIVEN))('%s has no default', async (name) => {
  const { code, stderr } = await config({ ...GIVEN, [name]: '' });
  expect([code, stderr]).toEqual([1, expect.stringContaining(name)]);
});

test('images are pinned, ports are on loopback, and what stays up has a health check', async () => {
  const all = Object.values(await services());
  expect(all.filter(({ image }) => image && !/:\d+\.\d+/.test(image))).toEqual([]);
  expect(new Set(all.flatMap(({ ports = [] }) => ports.map((port) => port.host_ip)))).toEqual(new Set(['127.0.0.1']));
  expect(all.filter(({ restart, healthcheck }) => restart === 'unless-stopped' && !healthcheck)).toEqual([]);
});

test("the image's agents are the versions that are tested", () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'test/clis/package.json'), 'utf8'));
  for (const [name, version] of Object.entries(dependencies))
    expect(readFileSync(join(ROOT, 'Dockerfile'), 'utf8')).toContain(`${name}@${version}`);
});

test('the namespace is made, twice over, and the worker and the page then pass their health checks', async () => {
  const { namespace, ...rest } = await services();
  const [shell, ...script] = namespace.entrypoint;
  for (const _ of ['first start', 'next start']) expect((await fleet.world.launch(shell, script).done).code).toBe(0);

  const ports = {};
  for (const usual of [4283, 8080, 9464]) ports[usual] = await getPort({ host: '127.0.0.1' });
  const here = (word) => word.replace('0.0.0.0', '127.0.0.1').replace(/\d{4}/, (port) => ports[port]);
  for (const { command, environment, healthcheck } of [rest.worker, rest.page]) {
    const env = { TEMPORAL_NAMESPACE: environment.TEMPORAL_NAMESPACE, HOME: fleet.newHome() };
    fleet.world.launch('node', [CLI, ...command.map(here)], { env });
    const answer = await until(() =>
      fetch(here(healthcheck.test.at(-1)))
        .catch(() => {})
        .then((got) => got?.ok && got),
    );
    expect(answer.status).toBe(200);
  }
});
