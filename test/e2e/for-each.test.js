import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash } from '../support/model.js';
import { until, writeFiles } from '../support/scratch.js';
import { agent, command, createWorld, gate, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const each = (items, stages, more) => ({ name: 'tasks', type: 'for_each', items, stages, ...more });
const work = (run) => command('work', run, { env: { ID: '{item.id}', FILE: '{{item.files.0|}}' } });
const commit = { name: 'commit', type: 'commit' };
const inWorktree = (stages, more = {}) => world.project({ ...more, pipeline: { workspace: 'worktree', stages } });
const readIn = (dir, file) => readFileSync(join(dir, file), 'utf8');
/** Returns only once that many items have come this far, so it passes only if they run at once. */
const meet = (count) =>
  `touch "$GATEWALK_ARTIFACT_DIR/at-$ID"; until [ $(ls "$GATEWALK_ARTIFACT_DIR" | grep -c ^at-) -ge ${count} ]; do sleep 0.05; done`;

test('items with different files run at once in worktrees of their own, and one that depends on them sees their work', async () => {
  const items = [
    { id: 'c', files: ['c.txt'], depends_on: ['a', 'b'] },
    { id: 'a', files: ['a.txt'] },
    { id: 'b', files: ['b.txt'] },
  ];
  const script = `${meet(2)}\ngit status --short > "$GATEWALK_ARTIFACT_DIR/dirty-$ID"\ncat ready .env *.txt > new\nmv new "$FILE"\necho $ID >> "$FILE"`;
  const project = await inWorktree(
    [
      command('plan', `echo start > start.txt; echo '${JSON.stringify(items)}'`),
      each('stages.plan.stdout', [work(script)]),
      commit,
    ],
    {
      files: { '.gitignore': 'ready\n.env\n', 'gatewalk.yaml': { worktree: { setup: 'touch ready' } } },
    },
  );
  project.write({ '.env': '' });
  const view = await project.run();
  expect(view.status).toBe('passed');
  expect(['a', 'b', 'c'].map((id) => project.git('show', `${view.branch}:${id}.txt`))).toEqual([
    'start\na',
    'start\nb',
    'start\na\nstart\nb\nstart\nc',
  ]);
  expect(readIn(view.artifactDir, 'dirty-c')).toBe('');
  expect([
    project.git('rev-list', '--count', `main..${view.branch}`),
    project.git('worktree', 'list').split('\n').length,
  ]).toEqual(['1', 2]);
});

test('going back to before the items puts the files and the branch back', async () => {
  const items = ['a', 'b'].map((id) => ({ id, files: [`${id}.txt`] }));
  const project = await inWorktree([command('plan', 'echo plan > plan.txt'), each(items, [work('echo x >> "$FILE"')])]);
  const { id, workspace, branch } = await project.run();
  expect((await project.json('resume', id, '--from', 'tasks')).status).toBe('passed');
  expect([readIn(workspace, 'a.txt'), readIn(workspace, 'plan.txt'), project.git('rev-parse', branch)]).toEqual([
    'x\n',
    'plan\n',
    project.git('rev-parse', 'main'),
  ]);
});

test('edits to one file that do not clash are merged, and an item that conflicts is done again on the merged tree', async () => {
  const items = ['a', 'b', 'c'].map((id) => ({ id, files: [`${id}.txt`] }));
  const count = 'echo $ID >> "$GATEWALK_ARTIFACT_DIR/ran"';
  const ran = async (edit) => {
    const project = await inWorktree([each(items, [work(`${meet(3)}\n${count}\n${edit}`)])], {
      files: { 'shared.txt': 'a\n1\n2\n3\n4\n5\n6\n7\nb\n1\n2\n3\n4\n5\n6\n7\nc\n' },
    });
    const view = await project.run();
    return [
      view.status,
      readIn(view.artifactDir, 'ran').length / 2,
      readIn(view.workspace, 'shared.txt').replace(/\d\n/g, '').split('\n').sort().join(' ').trim(),
    ];
  };
  expect(await ran('sed "s/^$ID$/$ID$ID/" shared.txt > new; mv new shared.txt')).toEqual(['passed', 3, 'aa bb cc']);
  expect(await ran('echo "+$ID" >> shared.txt')).toEqual(['passed', 5, '+a +b +c a b c']);
});

test("an item that is done again is handed its earlier work with a person's edits, and no other item's feedback", async () => {
  const items = ['a', 'b'].map((id) => ({ id, title: `Task ${id}`, files: [`${id}.txt`] }));
  const stages = [agent('build', { task: 'Append {item.id}. {run.feedback}' }), gate('ok', { prompt: 'Good?' })];
  const project = await inWorktree([each(items, stages)], {
    files: { 'shared.txt': '', 'gatewalk.yaml': { worktree: { setup: 'true' } } },
    model: ({ turn, all }) => (turn === 0 ? bash(`echo from-${/Append (\w)/.exec(all)[1]} >> shared.txt`) : 'Done.'),
  });
  const id = await project.detach();
  const { gates } = await until(async () =>
    ((view) => view.gates.length === 2 && view)(await project.json('status', id)),
  );
  expect(gates.map(({ prompt }) => prompt)).toEqual(['For "Task a": Good?', 'For "Task b": Good?']);
  writeFiles(gates[1].worktree, { 'b.txt': 'BY-HAND\n' });
  await project.gw('approve', id, '--gate', gates[0].id, '--feedback', 'FOR-A');
  await until(async () => (await project.gw('logs', id)).stdout.includes('worktree:merge#1  pass'));
  await project.gw('approve', id, '--gate', gates[1].id, '--feedback', 'FOR-B');
  const again = await until(async () =>
    (await project.json('status', id)).gates.find((open) => open.id.includes('work#2')),
  );
  expect(again.prompt).toBe('For "Task b": It was done again, after a conflict with another item. Good?');

  const { all } = project.requests.at(-1);
  expect(['+BY-HAND', '+from-b', 'FOR-B', 'FOR-A'].map((text) => all.includes(text))).toEqual([
    true,
    true,
    true,
    false,
  ]);
  const [, step] = /is kept: gatewalk diff \w+ --stage '(.*)'/.exec((await project.gw('logs', id)).stdout);
  expect((await project.gw('diff', id, '--stage', step)).stdout).toContain('+BY-HAND');
  await project.gw('approve', id);
  expect(readIn((await project.json('wait', id)).workspace, 'shared.txt')).toBe('from-a\nfrom-b\n');
});

test.each([
  ['in place', 'in_place', ['a', 'b', 'c'].map((id) => ({ id, files: [id] }))],
  ['that name no files', 'worktree', ['a', 'b', 'c'].map((id) => ({ id }))],
  [
    'that share a folder',
    'worktree',
    [
      { id: 'a', files: ['src'] },
      { id: 'b', files: ['src/b.js'] },
      { id: 'c', files: ['src/*.js'] },
    ],
  ],
])('writing items %s go one at a time', async (_, workspace, items) => {
  const log = '"$GATEWALK_ARTIFACT_DIR/log"';
  const project = await world.project({
    pipeline: { workspace, stages: [each(items, [work(`printf $ID >> ${log}; sleep 0.3; printf $ID >> ${log}`)])] },
  });
  expect(readIn((await project.run()).artifactDir, 'log')).toBe('aabbcc');
});

test('read-only items run at once anywhere, keep their outputs apart, and can be read afterwards', async () => {
  const look = command('look', `${meet(3)}\necho "{\\"seen\\": \\"$ID\\"}" > "$GATEWALK_OUTPUTS"`, {
    read_only: true,
    env: { ID: '{item}' },
    outputs: ['seen'],
  });
  const report = command('report', 'echo "$V" > report', {
    env: { V: '{tasks.items.0.look.seen} {tasks.items.2.item} {tasks.items.2.look.seen}' },
  });
  const project = await world.project({ pipeline: { stages: [each(['x', 'y', 1.1], [look]), report] } });
  expect((await project.run()).status).toBe('passed');
  expect(project.lines('report')).toEqual(['x 1.1 1.1']);
});

test('each item has its own agent, scope, loop and gate, across a pause and a crash', async () => {
  const items = ['a', 'b'].map((id) => ({ id, files: [`${id}.txt`] }));
  const stages = [
    agent('build', { task: 'Append to {item.id}.txt', scope: '{item.files}' }),
    command('test', 'test $(wc -l < $ID.txt) = 2', {
      env: { ID: '{item.id}' },
      on: { fail: { goto: 'build', loop: 'repair' } },
    }),
    gate('ok', { prompt: '{item.id}?' }),
  ];
  const project = await inWorktree([each(items, stages, { loops: { repair: 1 } })], {
    model: ({ turn, all }) => (turn === 0 ? bash(`echo x >> ${/Append to (\S+)/.exec(all)[1]}`) : 'Done.'),
  });
  const id = await project.detach();
  const bothOpen = () =>
    until(async () => ((view) => view.gates.length === 2 && view)(await project.json('status', id)));
  const view = await bothOpen();
  expect(view.gates.map((open) => [open.id, open.prompt])).toEqual([
    ['tasks#1[1]/worktree:work#1/ok#1', 'a?'],
    ['tasks#1[2]/worktree:work#1/ok#1', 'b?'],
  ]);
  expect(existsSync(join(view.workspace, 'a.txt'))).toBe(false);
  await project.gw('cancel', id);
  expect(await project.json('clean', id)).toMatchObject([
    { removed: false, message: expect.stringContaining('not merged') },
  ]);
  await project.gw('resume', id, '--detach');
  await bothOpen();
  process.kill((await world.json('engine', 'status')).pids.worker, 'SIGKILL');
  await Promise.all(view.gates.map((open) => project.gw('approve', id, '--gate', open.id)));
  expect((await project.json('wait', id)).status).toBe('passed');
  expect([readIn(view.workspace, 'a.txt'), readIn(view.workspace, 'b.txt'), project.requests.length]).toEqual([
    'x\nx\n',
    'x\nx\n',
    8,
  ]);
});

test('a failed item stops those that depend on it, and a resume repeats no other', async () => {
  const items = [{ id: 'a' }, { id: 'b', depends_on: 'a' }, { id: 'c' }];
  const project = await world.project({
    pipeline: {
      stages: [each(items, [work('echo $ID >> ran; test $ID != a -o -e fixed')], { on_failure: 'wait_all' })],
    },
  });
  const view = await project.run();
  expect([statuses(view), view.reason.step, project.lines('ran')]).toEqual([
    { tasks: 'failed' },
    'tasks#1[1]/work#1',
    ['a', 'c'],
  ]);
  project.write({ fixed: '' });
  expect((await project.json('resume', view.id)).status).toBe('passed');
  expect(project.lines('ran')).toEqual(['a', 'c', 'a', 'b']);
});

test('a list that is cut short or goes round in a circle fails before any item starts', async () => {
  for (const [list, message] of [
    ['[{"id": "a"}, {"id"', 'not valid JSON'],
    ['[{"id": 1, "depends_on": [2]}, {"id": 2, "depends_on": [1]}]', 'wait for one another: 1, 2'],
  ]) {
    const project = await world.project({
      pipeline: { stages: [command('plan', `echo '${list}'`), each('{plan.stdout}', [work('touch ran')])] },
    });
    expect([(await project.run()).reason.message, project.read('ran')]).toEqual([
      expect.stringContaining(message),
      undefined,
    ]);
  }
});
