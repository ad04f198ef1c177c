import { join } from 'node:path';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { CLI } from '../support/tools.js';
import { agent, createWorld, gate, HOLD } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

/** Runs the pipeline in a real terminal. */
async function inTerminal(project) {
  const tmux = async (...args) =>
    (await world.launch('tmux', ['-u', '-S', join(project.dir, '../tmux'), ...args], { env: project.env }).done).stdout;
  await tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    '-c',
    project.dir,
    `node '${CLI}' run -f pipeline.yaml; echo "exit $?"; sleep 60`,
  );
  const sees = (pattern) => until(async () => pattern.exec(await tmux('capture-pane', '-p', '-S', '-')));
  const [id] = await sees(/^\w{12}/m);
  return {
    id,
    sees,
    paste: (text) => tmux('set-buffer', text, ';', 'paste-buffer', '-p'),
    type: (...keys) => tmux('send-keys', ...keys),
    close: () => tmux('kill-server'),
  };
}

const pipeline = { stages: [agent('draft'), gate('ship', { prompt: 'Ship it?', on: { reject: 'draft' } })] };
const holding = ({ turn }) => (turn === 0 ? bash(HOLD) : 'A draft.');

test('progress is live, and gates are asked in place, but not answered by keys typed early', async () => {
  const project = await world.project({ pipeline, model: holding });
  const terminal = await inTerminal(project);
  await terminal.sees(/draft#1 .*Bash: echo started/);
  await terminal.type('Enter', 'Enter');
  project.write({ release: '' });
  await terminal.sees(/A draft\.[^]*ship#1 +Ship it\?[^]*reject/);
  await terminal.type('Up', 'Enter');
  await terminal.sees(/Feedback/);
  await terminal.paste('a pasted\nstack trace');
  await terminal.type(' and a title', 'Enter');
  await terminal.sees(/ship#2 +Ship it\?/);
  expect(project.requests[2].all).toContain('> a pasted\n> stack trace and a title');

  await project.gw('approve', terminal.id);
  await terminal.sees(/✓ passed[^]*exit 0/);
  await terminal.close();
});

test('Enter alone approves nothing', async () => {
  const project = await world.project({ pipeline });
  const terminal = await inTerminal(project);
  await terminal.sees(/decide later/);
  await terminal.type('no', 'Enter', 'Enter');
  await terminal.sees(/exit 3/);
  expect((await project.json('status', terminal.id)).status).toBe('waiting');
  await terminal.close();
});

test.each([
  ['d', 'running'],
  ['C-c', 'paused'],
])('the key %s leaves the run %s', async (key, status) => {
  const project = await world.project({ pipeline, model: holding });
  const terminal = await inTerminal(project);
  await terminal.sees(/Bash: echo started/);
  await terminal.type(key);
  await terminal.sees(/exit 3/);
  expect((await project.json('status', terminal.id)).status).toBe(status);
  await terminal.close();
});
