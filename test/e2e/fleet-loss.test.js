import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFleet } from '../support/fleet.js';
import { bash } from '../support/model.js';
import { processesOfRun } from '../support/processes.js';
import { until } from '../support/scratch.js';
import { agent, command, gate } from '../support/world.js';

// Each test waits for Temporal to give a worker up, so they wait together, each on a queue of its own.
import.meta.jest.setTimeout(180_000);
const fleet = await createFleet(({ turn }) => (turn === 0 ? bash('echo built > built.txt') : 'Built.'));
const { world } = fleet;
afterAll(fleet.close);

/** A run whose step `hold` waits on the worker `first`, and on no other. */
async function holding(queue, { before = [], after = [], files, args = [] } = {}) {
  const dir = mkdtempSync(join(world.root, 'loss-'));
  const log = (step) => `echo "${step} $WORKER" >> ${dir}/log`;
  const hold = `echo $WORKER >> held.txt; ${log('hold')}; [ $WORKER != first ] || until [ -e ${dir}/release ] || [ ! -d "$HOME" ]; do sleep 0.05; done`;
  const stages = [
    ...before,
    command('early', `echo early > early.txt; ${log('early')}`),
    command('hold', hold),
    ...after,
    { name: 'commit', type: 'commit' },
  ];
  const project = await world.project({ pipeline: { workspace: 'worktree', queue, stages }, files });
  const worker = (name, home) => fleet.worker(name, { args: ['--queue', queue, ...args], home });
  const first = await worker('first');
  const id = await project.detach();
  const steps = () => (existsSync(`${dir}/log`) ? readFileSync(`${dir}/log`, 'utf8').trim().split('\n') : []);
  await until(() => steps().includes('hold first'));
  return { project, id, first, worker, steps, release: () => writeFileSync(`${dir}/release`, '') };
}

test.concurrent(
  'a worker is killed and its disk deleted mid-step, and the run finishes elsewhere with the earlier files',
  async () => {
    const { project, id, first, worker, steps } = await holding('killed', {
      before: [
        agent('build'),
        command('note', 'echo kept > "$GATEWALK_ARTIFACT_DIR/note" && echo "$GATEWALK_ARTIFACT_DIR/note"'),
      ],
      after: [command('read', 'cat "$NOTE" ignored > read.txt', { env: { NOTE: '{note.stdout}' } })],
      files: {
        '.gitignore': 'ignored',
        'gatewalk.yaml': { worktree: { setup: 'echo "set up by $WORKER" > ignored' } },
      },
    });
    await worker('second');
    await first.kill();
    first.wipe();
    const { status, branch, reason } = await project.json('wait', id);
    const show = (file) => fleet.git('show', `${branch}:${file}`);
    expect([status, reason, steps(), fleet.requests.length]).toEqual([
      'passed',
      undefined,
      ['early first', 'hold first', 'hold second'],
      2,
    ]);
    expect(['built.txt', 'early.txt', 'held.txt', 'read.txt'].map(show)).toEqual([
      'built',
      'early',
      'second',
      'kept\nset up by second',
    ]);
  },
);

test.concurrent('a frozen worker that wakes up changes nothing', async () => {
  const { project, id, first, worker, steps, release } = await holding('frozen', { after: [gate('ship')] });
  const second = await worker('second');
  first.child.kill('SIGSTOP');
  release();
  expect((await project.json('wait', id)).status).toBe('waiting');
  const refs = () => fleet.git('for-each-ref', `refs/gatewalk/runs/${id}/main`, `refs/gatewalk/files/${id}`);
  const before = refs();

  first.child.kill('SIGCONT');
  const step = join(first.home, '.gatewalk/runs', id, 'steps/hold#1');
  await until(() => !existsSync(step));
  expect(refs()).toBe(before);
  await project.gw('approve', id);
  const { status, branch } = await project.json('wait', id);
  expect([status, steps(), fleet.git('show', `${branch}:held.txt`)]).toEqual([
    'passed',
    ['early first', 'hold first', 'hold second'],
    'second',
  ]);
  expect(second.output.stderr).not.toContain('ERROR');
});

test.concurrent('a worker that is killed and started again takes up its step, and nothing is repeated', async () => {
  const { project, id, first, worker, steps, release } = await holding('restarted');
  await first.kill();
  await worker('again', first.home);
  release();
  expect([(await project.json('wait', id)).status, steps()]).toEqual(['passed', ['early first', 'hold first']]);
});

test.concurrent.each([
  ['outlasts the drain', 'drained', '1s', 1],
  ['meets a second signal', 'hurried', '1h', 2],
])('a step that %s is stopped before it is repeated elsewhere', async (_, queue, drain, signals) => {
  const { project, id, first, worker, steps } = await holding(queue, { args: ['--drain', drain] });
  first.child.kill('SIGTERM');
  await until(() => first.output.stderr.includes('Taking no new work'));
  if (signals === 2) first.child.kill('SIGTERM');
  expect([(await first.done).code, processesOfRun({ store: join(first.home, '.gatewalk') }, id)]).toEqual([0, []]);
  expect(first.output.stderr).not.toContain('ERROR');
  await worker('second');
  expect([(await project.json('wait', id)).status, steps().at(-1)]).toEqual(['passed', 'hold second']);
});
