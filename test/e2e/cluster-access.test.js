import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { createCluster } from '../support/fleet.js';
import { writeFiles } from '../support/scratch.js';
import { command } from '../support/world.js';

const KEY = 'dummy-temporal-key';
const UNAUTHENTICATED = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'wrong key' };

/** Stands in front of a real server as a hosted one does: it speaks TLS, and wants an API key. */
async function startFront({ root, env }) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(root, name));
  const making = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:temporal.test';
  const isLeaf = ['-addext', 'basicConstraints=critical,CA:FALSE'];
  execFileSync('openssl', [...making.split(' '), ...isLeaf, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const behind = connect(`http://${env.TEMPORAL_ADDRESS}`).on('error', () => {});
  const server = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) });
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${KEY}`) return stream.respond(UNAUTHENTICATED, { endStream: true });
    const onward = behind.request({ ...headers, ':scheme': 'http' }).on('error', () => {});
    let trailers;
    onward.on('trailers', (got) => (trailers = got));
    onward.on('response', (got) => {
      if (stream.destroyed) return;
      const endStream = 'grpc-status' in got;
      stream.respond(got, { endStream, waitForTrailers: !endStream });
      if (!endStream) onward.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    return stream.on('close', () => onward.close()).pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${server.address().port}`, cert, close: () => [server.close(), behind.destroy()] };
}

let world, front;
beforeAll(async () => {
  world = await createCluster();
  front = await startFront(world);
});
afterAll(() => world.close().finally(front.close));

const pipeline = { stages: [command('work', 'env > seen')] };
const profile = (key) =>
  `[profile.team]\naddress = "${front.address}"\napi_key = "${key}"\n` +
  `[profile.team.tls]\nserver_ca_cert_path = "${front.cert}"\nserver_name = "temporal.test"\n`;

function projectWith(key) {
  writeFiles(world.root, { [`${key}.toml`]: profile(key) });
  const file = join(world.root, `${key}.toml`);
  const env = { TEMPORAL_ADDRESS: undefined, TEMPORAL_CONFIG_FILE: file, GATEWALK_TEMPORAL_PROFILE: 'team' };
  return world.project({ pipeline, env });
}

test('a worker and a CLI join through a profile with TLS and an API key, and steps do not get the key', async () => {
  const project = await projectWith(KEY);
  project.begin('worker');
  expect((await project.run()).status).toBe('passed');
  expect(project.read('seen')).not.toMatch(/^TEMPORAL|_PROFILE|dummy-temporal/m);
});

test('a wrong key is named as the cause', async () => {
  const { code, stderr } = await (await projectWith('other')).gw('engine', 'status');
  expect([code, stderr]).toEqual([1, expect.stringContaining('refused us: wrong key')]);
});
