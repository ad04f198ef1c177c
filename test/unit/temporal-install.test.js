import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { provideTemporal } from '../../src/engine/temporal-binary.ts';
import { scratchDir, writeFiles } from '../support/scratch.js';

const ARCHIVE = `temporal_cli_1.7.0_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;

let dir, server, served, asked, env;

function fakeTemporal(folder, version) {
  writeFiles(dir, {
    [`${folder}/temporal`]: `#!/bin/sh\necho 'temporal version 0.0.0-DEV (Server ${version}, UI 2.49.1)'\n`,
  });
  chmodSync(join(dir, folder, 'temporal'), 0o755);
  return join(dir, folder);
}

beforeEach(async () => {
  dir = scratchDir();
  const archive = execFileSync('tar', ['-czf', '-', 'temporal'], { cwd: fakeTemporal('release', '1.31.0') });
  const checksums = `${'0'.repeat(64)}  other.zip\n${createHash('sha256').update(archive).digest('hex')}  ${ARCHIVE}\n`;
  served = { '/v1.7.0/checksums.txt': checksums, [`/v1.7.0/${ARCHIVE}`]: archive };
  asked = [];
  server = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(served[url] ? 200 : 404).end(served[url]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  env = { PATH: join(dir, 'path'), GATEWALK_TEMPORAL_RELEASES: `http://127.0.0.1:${server.address().port}` };
});
afterEach(() => {
  server.close().closeAllConnections();
  rmSync(dir, { recursive: true });
});

const provide = () => provideTemporal(join(dir, 'home'), env, () => {});

test('with no conda, the official release is installed once', async () => {
  expect(await provide()).toMatchObject({ path: join(dir, 'home/bin/temporal-1.7.0'), server: '1.31.0' });
  await provide();
  expect(asked).toHaveLength(2);
});

test('an archive that does not match its checksum is refused, and leaves nothing', async () => {
  served[`/v1.7.0/${ARCHIVE}`] = 'something else';
  await expect(provide()).rejects.toThrow("does not match the release's checksum");
  expect(readdirSync(join(dir, 'home/bin'))).toEqual([]);
});

test('a failed download names its cause', async () => {
  served = {};
  await expect(provide()).rejects.toThrow(/Could not install Temporal: .* gave HTTP 404/);
});

test('the one on PATH is used, unless it is too old', async () => {
  fakeTemporal('path', '1.32.0');
  expect((await provide()).server).toBe('1.32.0');
  fakeTemporal('path', '1.20.0');
  expect((await provide()).server).toBe('1.31.0');
});

test('the one that made the database comes before the one on PATH', async () => {
  fakeTemporal('path', '1.32.0');
  writeFiles(dir, {
    'home/engine/binary.json': JSON.stringify({
      path: join(fakeTemporal('old', '1.30.0'), 'temporal'),
      server: '1.30.0',
    }),
  });
  expect((await provide()).server).toBe('1.30.0');
});
