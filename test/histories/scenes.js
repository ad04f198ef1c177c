// The runs whose histories are saved. Each plays on a project of its own, and ends in the status that it names.
import { createHub } from '../support/hub.js';
import { until } from '../support/scratch.js';
import { agent, command, gate, HOLD } from '../support/world.js';

const scripted = ['--scenario', 'scenario.yaml'];
const items = ['a', 'b'].map((id) => ({ id, files: [id] }));
const twice = (name, route) =>
  command(name, '[ $ROUND = 2 ]', {
    env: { ROUND: '{iteration}' },
    on: { fail: { goto: name, loop: name, ...route } },
  });

async function held(project) {
  const id = await project.detach();
  await until(() => project.read('started'));
  return id;
}

const toTheEnd =
  (...flags) =>
  async (project) =>
    (await project.run(...flags)).id;

export const SCENES = {
  worktree: {
    status: 'passed',
    pipeline: {
      workspace: 'worktree',
      stages: [
        agent('build'),
        twice('test', { goto: 'build', reset: true }),
        command('never', 'false', { when: 'test.outcome == fail' }),
        { name: 'each', type: 'for_each', items, stages: [command('make', 'touch $F', { env: { F: '{item.id}' } })] },
        { name: 'commit', type: 'commit' },
        { name: 'pr', type: 'pr', title: 'Add it' },
        { name: 'next', type: 'pipeline_handoff', next: { file: 'next.yaml' } },
      ],
    },
    files: { 'scenario.yaml': { stages: { build: 'Done.' } }, 'next.yaml': { stages: [command('only', 'true')] } },
    play(project, world) {
      createHub(world).attach(project);
      return toTheEnd(...scripted)(project);
    },
  },

  review: {
    status: 'failed',
    pipeline: {
      stages: [
        { name: 'plan', type: 'read_plan', file: 'plan.md' },
        { name: 'changes', type: 'read_changes' },
        agent('look', { schema: 'findings.yaml' }),
        { name: 'merge', type: 'merge_findings', from: ['look'] },
        { name: 'report', type: 'review_report', findings: 'merge.findings' },
        { name: 'proof', type: 'confirm_fix', fix: 'look', tests: 'changes.files' },
        command('tidy', 'true', { post: true }),
      ],
    },
    files: {
      'plan.md': '# Plan\n\n## Task 1: Add it\n\nAdd `a.js`.\n',
      'gatewalk.yaml': { checks: { test: 'true' } },
      'scenario.yaml': { stages: { look: { result: { findings: [] } } } },
    },
    play: toTheEnd(...scripted),
  },

  gates: {
    status: 'failed',
    pipeline: {
      stages: [
        {
          parallel: {
            on_failure: 'wait_all',
            stages: [gate('ask', { remind: '2s' }), gate('late', { timeout: '1s' })],
          },
        },
      ],
    },
    // Its first try fails, so that a notice waits and tries again.
    files: { 'gatewalk.yaml': { notifications: { command: '! mkdir tried && echo $GATEWALK_EVENT >> sent' } } },
    async play(project) {
      const id = await project.detach();
      await until(() => project.lines('sent').includes('reminder'));
      await project.gw('approve', id, '--gate', 'ask', '--feedback', 'Good.');
      return id;
    },
  },

  retry: {
    status: 'passed',
    pipeline: { stages: [command('flaky', 'if mkdir tried; then kill -KILL $$; fi')] },
    play: toTheEnd(),
  },

  'fail-fast': {
    status: 'failed',
    pipeline: {
      stages: [
        { parallel: [command('slow', HOLD), command('bad', 'until [ -e started ]; do sleep 0.05; done; false')] },
      ],
    },
    play: toTheEnd(),
  },

  pause: {
    status: 'paused',
    pipeline: { stages: [command('slow', HOLD)] },
    async play(project) {
      const id = await held(project);
      for (const args of [['pause'], ['resume', '--detach'], ['pause', '--now']]) await project.gw(...args, id);
      return id;
    },
  },

  cancel: {
    status: 'cancelled',
    pipeline: { stages: [{ parallel: [command('slow', HOLD), gate('ask')] }] },
    async play(project) {
      const id = await held(project);
      await project.gw('cancel', id);
      return id;
    },
  },

  'continue-as-new': {
    status: 'passed',
    historyLimit: 25,
    pipeline: {
      stages: [
        {
          parallel: [
            command('slow', HOLD),
            gate('ask'),
            { name: 'rounds', type: 'group', stages: [twice('one'), twice('two')] },
          ],
        },
      ],
    },
    async play(project) {
      const id = await held(project);
      await until(async () => (await project.json('status', id)).steps.length === 1);
      project.write({ release: '' });
      await project.gw('approve', id);
      return id;
    },
  },
};
