import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { inTerminal } from '../support/terminal.js';
import { agent, command, createWorld, gate, HOLD } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const RUN = 'run -f pipeline.yaml';
const CHOICES = /1 approve +2 reject/;
const HOSTILE = '\x1b]2;taken\x07\x1b[2J\x1b[?1049l';
const asking = { stages: [gate('ship', { prompt: 'Ship it?' })] };
const working = { stages: [command('work', `echo busy; ${HOLD}`), command('more', 'true')] };

async function open(setup, args = RUN, env = {}) {
  const project = await world.project(setup);
  const terminal = await inTerminal(world, project, args, env);
  const [id] = await terminal.sees(/\b[0-9a-f]{12}\b/);
  return { project, terminal, id, status: async () => (await project.json('status', id)).status };
}

async function waitingRun(setup) {
  const project = await world.project(setup);
  const id = await project.detach();
  await project.gw('wait', id);
  return { project, id };
}

const answersOf = (id) =>
  readFileSync(join(world.store, 'runs', id, 'record.jsonl'), 'utf8')
    .split('\n')
    .filter((line) => line.includes('"gate_answered"'))
    .map((line) => JSON.parse(line))
    .map(({ step, choice, via }) => [step, choice, via].join(' '));

test('progress is live, and a gate is answered by key, but not by keys typed early', async () => {
  const { project, terminal, id } = await open({
    pipeline: { stages: [agent('draft'), gate('ship', { prompt: 'Ship it?', on: { reject: 'draft' } })] },
    model: ({ turn }) => (turn === 0 ? bash(HOLD) : 'A draft.'),
  });
  await terminal.sees(/▸ draft +Bash: echo started.* \d+\.0s\n +· ship/);
  await terminal.type('1', 'Enter', 'Enter');
  project.write({ release: '' });
  await terminal.sees(/\$0\.\d+ [^]*A draft\.[^]*ship#1.*\n Ship it\?\n +1 approve +2 reject/);
  await terminal.type('2');
  await terminal.sees(/reject goes back to draft\. Feedback, or just Enter:/);
  await terminal.paste('a pasted\nstack trace');
  await terminal.type(' and a title', 'Enter');
  await terminal.sees(/ship#2[^]*1 approve/);
  expect(project.requests[2].all).toContain('> a pasted\n> stack trace and a title');

  await project.gw('approve', id);
  expect(await terminal.exits(0)).toMatch(new RegExp(`^${id}\n[^]*✓ draft#2[^]*✓ passed`, 'm'));
  expect(answersOf(id)).toEqual(['ship#1 reject dashboard', 'ship#2 approve cli']);
});

test('neither Enter alone nor a paste approves anything, and Ctrl-C at a gate only leaves', async () => {
  const { terminal, status } = await open({ pipeline: asking });
  await terminal.sees(CHOICES);
  await terminal.type('no', 'Enter', 'Enter');
  await terminal.paste('1\n');
  await terminal.type('1', 'C-c');
  await terminal.exits(3);
  expect(await status()).toBe('waiting');
});

test.each([
  [['d'], 'running', 3],
  [['C-c'], 'paused', 3],
  [['x', 'n', 'y', 'd'], 'running', 3],
  [['x', 'y'], 'cancelled', 1],
])('the keys %j leave the run %s', async (keys, expected, code) => {
  const { terminal, status } = await open({ pipeline: working });
  await terminal.sees(/▸ work +busy/);
  await terminal.type(...keys);
  await terminal.exits(code);
  expect(await status()).toBe(expected);
});

test('a run can be steered, and paused once its step has finished', async () => {
  const { project, terminal, status } = await open({ pipeline: working });
  await terminal.sees(/▸ work +busy/);
  await terminal.type('s', 'do not expand', 'Enter');
  await terminal.sees(/is given your guidance/);
  await terminal.type('p');
  await terminal.sees(/running, to be paused/);
  project.write({ release: '' });
  expect(await terminal.exits(3)).toMatch(/steered by .*: do not expand[^]*✓ work#1[^]*‖ paused/);
  expect(await status()).toBe('paused');
});

test('a closed terminal leaves the run going', async () => {
  const { project, terminal, id } = await open({ pipeline: working });
  await terminal.sees(/▸ work +busy/);
  await terminal.close();
  project.write({ release: '' });
  expect((await project.json('wait', id)).status).toBe('passed');
});

test('a gate has its plan and a long diff at hand, inert, at any size, and the plan can be edited', async () => {
  const make = 'seq 5000 > a.txt; cp hostile.txt "b$(cat name.txt)"; cp hostile.txt plan.md; cat hostile.txt';
  const { project, terminal } = await open(
    {
      pipeline: {
        stages: [
          command('make', make),
          gate('ship', { prompt: `Ship ${HOSTILE}it?`, artifacts: ['plan.md'] }),
          ...Array.from({ length: 23 }, (_, n) => command(`later-${n}`, 'true')),
        ],
      },
      files: { 'hostile.txt': `safe ${HOSTILE}${'広'.repeat(50)} end\n`, 'name.txt': HOSTILE },
    },
    RUN,
    { EDITOR: 'echo Edited. >>', NO_COLOR: '1' },
  );
  await terminal.sees(/a\.txt[^]*Ship it\?\n +1 approve/);
  await terminal.type('e');
  await terminal.sees(/\[plan\.md\].*\n safe 広+\n +広+ end\n Edited\./);
  expect(project.read('plan.md')).toMatch(/Edited\.\n$/);
  await terminal.type('Tab');
  await terminal.sees(/\[Diff\].* of 50\d\d[^]*\+1\n/);
  await terminal.type('End');
  await terminal.sees(/\+5000\n[^]*\+safe 広[^]*\+Edited\./);
  await terminal.type('Tab', 'End');
  await terminal.sees(/of 25[^]*› · later-22/);

  for (const [columns, rows] of [
    [50, 12],
    [120, 40],
  ]) {
    await terminal.resize(columns, rows);
    const layout = `^ \\? waiting.*\n(.*\n){${rows - 5}}─ \\? ship#1 ─{${columns - 11}}\n Ship it\\?\n.*\n.*\\? keys\n$`;
    expect((await terminal.sees(new RegExp(layout))).input).toContain('later-22');
  }
  expect(await terminal.fact('pane_title')).not.toBe('taken');
  expect(await terminal.fact('alternate_on')).toBe('1');
  expect(await terminal.screen('-e')).not.toContain('\x1b');
  await terminal.close();
});

test('of several gates the one on the screen is answered, and words for one that closed reach no other', async () => {
  const stages = [gate('pick', { choices: ['left', 'right'], on: { left: 'next', right: 'next' } })];
  const { project, terminal, id } = await open({
    pipeline: { stages: [{ name: 'each', type: 'for_each', items: ['ant', 'bee', 'cat'], concurrency: 3, stages }] },
  });
  await terminal.sees(/each#1\[(\d)\]\/pick#1.*gate \d of 3[^]*1 left +2 right/);
  await terminal.type('BTab', 'BTab');
  await terminal.sees(/0 of 3 done, 3 under way.*\n.*\[1\] ant.*\n.*\[2\] bee +pick +waits for an answer/);
  await terminal.type('Home', 'Down', 'Enter');
  await terminal.sees(/\[Gate\][^]*gate 1 of 3[^]*1 left/);
  await terminal.type('n');
  await terminal.sees(/\[2\]\/pick#1.*gate 2 of 3[^]*1 left/);
  await terminal.type('Right', 'Right', 'Enter', 'Enter');
  await terminal.sees(/\[1\]\/pick#1.*gate 1 of 2[^]*1 left/);
  await terminal.type('1', 'half a sentence');
  await terminal.sees(/half a sentence/);
  await project.gw('answer', id, 'right', '--gate', 'each#1[1]/pick#1');
  await terminal.sees(/\[3\]\/pick#1[^]*1 left[^]*answered elsewhere/);
  await terminal.type(' and 1 more', 'Enter', '2', 'Enter');
  await terminal.exits(0);
  expect(answersOf(id)).toEqual([
    'each#1[2]/pick#1 right dashboard',
    'each#1[1]/pick#1 right cli',
    'each#1[3]/pick#1 right dashboard',
  ]);
});

test.each([
  [`${RUN} --no-tui`, {}],
  [RUN, { TERM: 'dumb' }],
])('%s %j prints plain lines', async (args, env) => {
  const { project, terminal, id } = await open({ pipeline: asking }, args, env);
  await terminal.sees(new RegExp(`gatewalk approve ${id}`));
  expect(await terminal.fact('alternate_on')).toBe('0');
  await project.gw('approve', id);
  await terminal.exits(0);
});

describe('gatewalk dashboard', () => {
  test('lists runs as they change, waiting ones first, and opens one; Ctrl-C only leaves', async () => {
    const { project, id } = await waitingRun({ pipeline: asking, files: { 'working.yaml': working } });
    const terminal = await inTerminal(world, project, 'dashboard -d .');
    await terminal.sees(/1 run +\? 1 waiting/);
    const other = (await project.json('run', '-f', 'working.yaml', '--detach')).id;
    await terminal.sees(new RegExp(`waiting +${id}.*ship#1.*\n.*running +${other}.*work#1`));
    await terminal.type('Enter');
    await terminal.sees(CHOICES);
    await terminal.type('1', 'Enter');
    await terminal.sees(/✓ passed/);
    await terminal.type('Escape');
    await terminal.sees(new RegExp(`running +${other}.*\n.*passed +${id}`));
    await terminal.type('Up', 'Enter');
    await terminal.sees(/▸ work +busy/);
    await terminal.type('C-c');
    await terminal.exits(0);
    expect((await project.json('status', other)).status).toBe('running');
  });

  test('shows only the stage in --scope, and gives the terminal back when it is killed', async () => {
    const part = { name: 'part', type: 'pipeline', file: 'part.yaml' };
    const project = await world.project({
      pipeline: { stages: [command('outside', 'true'), part] },
      files: { 'part.yaml': working },
    });
    const id = await project.detach();
    const terminal = await inTerminal(world, project, `dashboard -r ${id} -d . --scope part`);
    expect((await terminal.sees(/▸ part.*\n› +▸ work +busy.*\n +· more/)).input).not.toContain('outside');
    terminal.signal('SIGHUP');
    await terminal.exits(129);
    expect(await project.gw('dashboard', id, '--scope', 'prat')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "part"?'),
    });
  });

  test('off a terminal it prints plain lines, and follows', async () => {
    const { project, id } = await waitingRun({ pipeline: asking });
    const [one, all] = [project.begin('dashboard', id), project.begin('dashboard', '-d', '.')];
    await until(() => one.output.stdout.includes('Ship it?') && all.output.stdout.includes(id));
    await project.gw('reject', id);
    expect(await one.done).toMatchObject({ code: 1, stdout: expect.stringMatching(/reject, by[^]*✗ failed/) });
    await until(() => all.output.stdout.includes(`✗ failed  ${id}`));
    all.child.kill('SIGINT');
    expect((await all.done).code).toBe(0);
  });
});
