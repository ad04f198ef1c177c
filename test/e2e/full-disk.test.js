import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { canMount, mountSmallDisk } from '../support/small-disk.js';
import { agent, command, createWorld, gate, HOLD } from '../support/world.js';

/** Freezes its shim until it has exited, so that the script gets to its own end before it can be stopped. */
const unseen = (script) => `kill -STOP $PPID
{ until grep -q ') Z' /proc/$$/stat; do sleep 0.02; done; kill -CONT $PPID; } &
${script}`;

(canMount() ? describe : describe.skip)('on a disk that fills up', () => {
  let [world, disk, projectDisk, home] = [];
  beforeAll(() => {
    [disk, projectDisk] = [mountSmallDisk(), mountSmallDisk()];
    home = join(disk.dir, 'home');
    world = createWorld({ GATEWALK_HOME: home });
  });
  afterEach(() => [disk, projectDisk].forEach((each) => each.free()));
  afterAll(() => world.close().finally(() => [disk, projectDisk].forEach((each) => each.unmount())));

  /** Its steps sign a ledger on a disk that has room. */
  const sign = (name, then = 'true', more) => command(name, `echo ${name} >> "$LEDGER"\n${then}`, more);
  let ledgers = 0;
  async function projectOf(stages, { workspace, ...more } = {}) {
    const ledger = join(world.root, `ledger-${++ledgers}`);
    const project = await world.project({ pipeline: { workspace, stages }, env: { LEDGER: ledger }, ...more });
    await world.gw('engine', 'start');
    await until(() => statSync(join(home, 'reserve'), { throwIfNoEntry: false })?.size === 16 * 2 ** 20);
    return { ...project, signed: () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').trim().split('\n') : []) };
  }
  const pausedBy = ({ dir }) => ({
    status: 'paused',
    reason: { message: expect.stringMatching(new RegExp(`^The disk that holds ${dir}/.* is full`)) },
  });
  const onProjectDisk = (name) => ({ name: join('..', basename(projectDisk.dir), name) });

  test('a step that ends as the home fills keeps its result and its output, and the run pauses until there is room', async () => {
    const last = sign('last', unseen(`${disk.fillScript}\nseq 9000`));
    const project = await projectOf([sign('first'), last, sign('after', 'echo done > result')], {
      workspace: 'worktree',
    });
    const paused = await project.run();
    expect(paused).toMatchObject(pausedBy(disk));
    expect(await project.json('resume', paused.id)).toMatchObject(pausedBy(disk));
    expect((await project.gw('status', paused.id)).stderr).toContain(`The disk that holds ${home} is full`);

    disk.free();
    expect((await project.json('resume', paused.id)).status).toBe('passed');
    expect(project.signed()).toEqual(['first', 'last', 'after']);
    const log = readFileSync(join(home, 'runs', paused.id, 'steps/last#1/1/output.log'), 'utf8');
    expect(log.trim().split('\n')).toHaveLength(9000);
  });

  test('a working agent is stopped, and goes on with its conversation', async () => {
    const project = await projectOf([agent('work'), sign('after')], {
      model: ({ turn, last }) =>
        last.includes('You were interrupted') ? 'Done.' : [bash('echo one >> effects'), bash(HOLD)][turn],
    });
    const id = await project.detach();
    await until(() => project.read('started'));
    disk.fill();
    expect(await project.json('wait', id)).toMatchObject(pausedBy(disk));
    disk.free();
    expect((await project.json('resume', id)).status).toBe('passed');
    expect([project.requests.length, project.lines('effects'), project.signed()]).toEqual([3, ['one'], ['after']]);
  });

  test('an engine that was stopped starts again, and keeps an answer', async () => {
    const project = await projectOf([
      gate('ask'),
      sign('after', 'echo "$SAID" > said', { env: { SAID: '{ask.feedback}' } }),
    ]);
    const id = await project.detach();
    await project.gw('wait', id);
    await world.gw('engine', 'stop');
    disk.fill();
    expect((await project.gw('approve', id, '--feedback', 'Go on.')).code).toBe(0);
    expect(await project.json('wait', id)).toMatchObject(pausedBy(disk));
    disk.free();
    expect((await project.json('resume', id)).status).toBe('passed');
    expect(project.lines('said')).toEqual(['Go on.']);
  });

  test('where something takes the reserve too, commands say why they cannot work, and nothing is lost', async () => {
    const project = await projectOf([sign('first'), sign('held', HOLD), sign('after')]);
    const id = await project.detach();
    await until(() => project.read('started'));
    const glutton = world.launch('sh', ['-c', `while :; do ${disk.fillScript}; sleep 0.01; done`]);
    await until(() => !existsSync(join(home, 'reserve')));
    disk.fill();
    const refused = await project.gw('run', '-f', 'pipeline.yaml');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`${home} is full`) });
    glutton.child.kill('SIGKILL');
    await glutton.done;

    disk.free();
    project.write({ release: '' });
    await project.gw('wait', id);
    expect((await project.json('resume', id)).status).toBe('passed');
    expect(project.signed().filter((name) => name !== 'held')).toEqual(['first', 'after']);
  });

  test("a command that fails for want of room on the project's disk has not failed", async () => {
    const fillOnce = `[ -e "$LEDGER.full" ] || { touch "$LEDGER.full"; ${projectDisk.fillScript}; }`;
    const write = sign('write', unseen(`${fillOnce}\nseq 20000 > numbers`), { on: { fail: 'fail' } });
    const project = await projectOf([write], onProjectDisk('failing'));
    const paused = await project.run();
    expect(paused).toMatchObject(pausedBy(projectDisk));
    projectDisk.free();
    expect((await project.json('resume', paused.id)).status).toBe('passed');
    expect(project.lines('numbers')).toHaveLength(20_000);
  });

  test('a step whose snapshot finds no room is not run again', async () => {
    const write = sign('write', unseen(`seq 20000 > numbers\n${projectDisk.fillScript}`));
    const project = await projectOf([write, { name: 'commit', type: 'commit' }], onProjectDisk('snapshot'));
    const paused = await project.run();
    expect(paused).toMatchObject(pausedBy(projectDisk));
    expect(paused.reason.step).toBe('write#1');
    projectDisk.free();
    expect((await project.json('resume', paused.id)).status).toBe('passed');
    expect([project.signed(), project.git('show', 'HEAD:numbers').split('\n').length]).toEqual([['write'], 20_000]);
  });
});
