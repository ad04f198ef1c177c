import { once } from 'node:events';
import { statSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import getPort from 'get-port';
import { apiOf } from '../support/browser.js';
import { isRunning } from '../support/processes.js';
import { until, writeFiles } from '../support/scratch.js';
import { command, createWorld, gate } from '../support/world.js';

/** `fetch` may not set Host. */
async function ask(url, { headers, body } = {}) {
  const sent = request(url, { method: body ? 'POST' : 'GET', headers, agent: false }).end(body && JSON.stringify(body));
  const [response] = await once(sent, 'response');
  response.destroy();
  return { status: response.statusCode, headers: response.headers };
}

describe('with a run at a gate', () => {
  const world = createWorld();
  let project, id, link, origin, api, bearer;

  beforeAll(async () => {
    const work = command('work', 'git mv -k old.txt new.txt; echo x > "*.txt"');
    project = await world.project({
      pipeline: { stages: [work, gate('ask', { on: { reject: 'work' } })] },
      files: { 'old.txt': 'The same text.\n' },
    });
    id = await project.detach();
    await project.gw('wait', id);
    link = (await world.json('engine', 'status')).web;
    [origin, api] = [new URL(link).origin, apiOf(link)];
    bearer = { authorization: `Bearer ${new URL(link).searchParams.get('token')}` };
  });
  afterAll(world.close);

  async function statusesWith(headers) {
    const body = { gate: 'ask#1', choice: 'approve' };
    const answers = await Promise.all([
      ...['runs', `runs/${id}`, 'events', 'stats'].map((path) => ask(`${origin}/api/${path}`, { headers })),
      ask(`${origin}/api/runs/${id}/answer`, { headers, body }),
    ]);
    expect((await api(`/runs/${id}`)).body.status).toBe('waiting');
    return [...new Set(answers.map(({ status }) => status))];
  }

  test('the API gives what the command line does', async () => {
    expect((await api('/runs')).body).toEqual(await project.json('runs'));
    expect((await api(`/runs/${id.slice(0, 5)}`)).body).toEqual(await project.json('status', id));
    expect(await api('/runs/nothing')).toMatchObject({
      status: 404,
      body: { error: expect.stringContaining('No run') },
    });
  });

  test('a request with no token, from another origin or for another host is refused', async () => {
    expect(await statusesWith({})).toEqual([401]);
    expect(await statusesWith({ authorization: 'Bearer wrong' })).toEqual([401]);
    expect((await ask(`${origin}/api/runs${new URL(link).search}`)).status).toBe(401);
    for (const other of ['http://127.0.0.1:1', 'https://elsewhere.test', 'null'])
      expect(await statusesWith({ ...bearer, origin: other })).toEqual([403]);
    expect(await statusesWith({ ...bearer, host: 'rebound.test' })).toEqual([403]);
    expect(statSync(join(world.store, 'engine/state.json')).mode & 0o077).toBe(0);
  });

  test('the cookie, which every port of the host is sent, opens nothing by itself', async () => {
    const { status, headers } = await ask(link);
    expect([status, headers['set-cookie']]).toEqual([303, [expect.stringMatching(/HttpOnly; SameSite=Strict/)]]);
    const cookie = headers['set-cookie'][0].split(';')[0];
    const [, address, key] = /(.*)#key=(.*)/.exec(headers.location);
    expect(address).toBe(`${origin}/`);
    const value = cookie.split('=')[1];
    expect(await statusesWith({ cookie, origin, 'x-gatewalk-key': value, authorization: `Bearer ${value}` })).toEqual([
      401,
    ]);
    expect(await statusesWith({ 'x-gatewalk-key': key })).toEqual([401]);
    expect((await ask(`${origin}/api/runs`, { headers: { cookie, 'x-gatewalk-key': key } })).status).toBe(200);
    expect((await ask(origin)).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  });

  test('no path leaves the run', async () => {
    const { artifactDir } = await project.json('status', id);
    writeFiles(artifactDir, { 'note.md': 'Ours.' });
    const outside = join(world.store, 'identity.json');
    symlinkSync(outside, join(artifactDir, 'link.md'));
    const read = (what, query) => api(`/runs/${id}/${what}?${new URLSearchParams(query)}`);
    expect((await read('artifact', { path: 'note.md' })).body.text).toBe('Ours.');
    const refused = await Promise.all([
      ...['../../../identity.json', outside, 'link.md'].map((path) => read('artifact', { path })),
      read('log', { step: '../../..' }),
      read('patch', { from: `--output=${world.root}/written`, to: 'HEAD', path: 'x' }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([400, 400, 400, 400, 400]);
  });

  test('a gate shows the files as they were when it opened, with a rename as one', async () => {
    project.write({ 'later.txt': 'Written since.' });
    const [{ from, to, files }] = (await api(`/runs/${id}/changes?gate=ask%231`)).body;
    expect(files).toEqual([
      { path: '*.txt', added: 1, removed: 0 },
      { was: 'old.txt', path: 'new.txt', added: 0, removed: 0 },
    ]);
    const { patch } = (await api(`/runs/${id}/patch?from=${from}&to=${to}&path=*.txt`)).body;
    expect(patch.match(/^diff .*/gm)).toEqual(['diff --git a/*.txt b/*.txt']);
  });

  test('an answer counts only for the gate that it names', async () => {
    const answer = (body) => api(`/runs/${id}/answer`, body);
    expect(await answer({ gate: 'ask#1', choice: 'reject' })).toEqual({
      status: 200,
      body: { gate: 'ask#1', choice: 'reject' },
    });
    await project.gw('wait', id);
    expect(await answer({ gate: 'ask#1', choice: 'approve' })).toMatchObject({
      status: 409,
      body: { error: expect.stringContaining('already answered "reject"') },
    });
    for (const bad of [{}, { gate: 'ask' }, { gate: 'ask#2', feedbak: 'x' }, { gate: 'ask#2', choice: 'maybe' }])
      expect((await answer({ choice: 'approve', ...bad })).status).toBe(400);
    expect((await project.json('status', id)).gates).toMatchObject([{ id: 'ask#2' }]);
  });

  test('a failed run is resumed with the environment that `ui` handed over', async () => {
    const failing = await world.project({ pipeline: { stages: [command('need', 'test "$WHOSE" = ui')] } });
    const failed = (await failing.run()).id;
    const { url } = await failing.withEnv({ WHOSE: 'ui' }).json('ui', failed);
    expect(url).toBe(link.replace('/?', `/runs/${failed}?`));
    expect((await api(`/runs/${failed}/resume`, {})).status).toBe(200);
    expect((await failing.json('wait', failed)).status).toBe('passed');
  });

  test('a token does not outlast the process that held its port', async () => {
    const { pids } = await world.json('engine', 'status');
    process.kill(pids.worker, 'SIGKILL');
    await until(() => !isRunning(pids.worker));
    const { web } = await world.json('engine', 'start');
    expect((await apiOf(web)('/runs')).status).toBe(200);
    expect((await ask(`${new URL(web).origin}/api/runs`, { headers: bearer })).status).toBe(401);
  });
});

describe('alone', () => {
  let world;
  afterEach(() => world.close());

  test('an open page keeps the engine up, and a closed one does not', async () => {
    world = createWorld({ GATEWALK_IDLE: '2s' });
    // A run holds the engine up until the page is open.
    const project = await world.project({ pipeline: { stages: [gate('ask')] } });
    const id = await project.detach();
    await project.gw('wait', id);
    const { web, pids } = await world.json('engine', 'status');
    const { origin, searchParams } = new URL(web);
    const stream = await fetch(`${origin}/api/events`, {
      headers: { authorization: `Bearer ${searchParams.get('token')}` },
    });
    await project.gw('approve', id);
    await expect(until(() => !isRunning(pids.worker), 4000)).rejects.toThrow('Timed out');
    await stream.body.cancel();
    await until(() => !isRunning(pids.supervisor));
  });

  test('with an outside cluster, `ui` serves the page itself', async () => {
    const port = await getPort({ host: '127.0.0.1' });
    world = createWorld({ TEMPORAL_ADDRESS: `127.0.0.1:${port}`, GATEWALK_TEMPORAL_UI: 'https://temporal.test/' });
    const server = world.launch('temporal', [
      'server',
      'start-dev',
      '--ip',
      '127.0.0.1',
      '--port',
      String(port),
      '--headless',
    ]);
    await until(() => server.output.stdout.includes('Server:'));
    const project = await world.project({ pipeline: { stages: [gate('ask')] } });
    const [ui] = [project.begin('ui', '--port', '0'), project.begin('worker')];
    const id = await project.detach();
    await project.gw('wait', id);
    const link = await until(() => /^http.*(?=\n)/.exec(ui.output.stdout)?.[0]);
    const api = apiOf(link);
    expect((await api('/about')).body.temporalUi).toBe('https://temporal.test/namespaces/default/workflows');
    expect((await api(`/runs/${id}/answer`, { gate: 'ask#1', choice: 'approve' })).status).toBe(200);
    expect((await api(`/runs/${id}/timeline`)).body).toMatchObject([{ outcome: 'approve', via: 'web' }]);
    expect(await project.gw('ui', '--port', new URL(link).port)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is busy'),
    });
    ui.child.kill('SIGINT');
    expect((await ui.done).code).toBe(0);
  });
});
