// The work that every run of a fault run does: a loop, items that merge, a parallel block with a gate, and a commit.
import { bash } from '../support/model.js';
import { agent, command, gate } from '../support/world.js';

/** Each command signs a ledger outside the tree, starts a process that it never stops, and lasts long enough to be hit. */
const witnessed = (name, script, more) =>
  command(name, `echo "$GATEWALK_STEP" >> "$GATEWALK_ARTIFACT_DIR/ledger"\nsleep 600 &\nsleep 0.2\n${script}`, more);

const pipeline = {
  workspace: 'worktree',
  stages: [
    agent('build', { task: 'Run {run.id}, round {iteration}.' }),
    witnessed('test', 'test -e built-2', { on: { fail: { goto: 'build', loop: 'repair' } } }),
    {
      name: 'parts',
      type: 'for_each',
      items: ['left', 'right'].map((id) => ({ id, files: [id] })),
      stages: [
        witnessed('make', 'cat built-* > "$PART"\nsed -i "s/^$PART$/$PART is made/" parts', {
          env: { PART: '{item.id}' },
        }),
      ],
    },
    {
      name: 'review',
      parallel: { stages: [witnessed('lint', 'test -s left'), gate('agree', { on: { reject: 'agree' } })] },
    },
    witnessed('note', 'echo "$SAID" > feedback', { env: { SAID: '{run.feedback}' } }),
    { name: 'commit', type: 'commit' },
  ],
};

const scenario = { stages: { build: [1, 2].map((round) => ({ write: { [`built-${round}`]: 'ok\n' }, delay: 0.3 })) } };

export const subjectOf = ({ all }) => {
  const [, run, round] = /Run (\w{12}), round (\d)\./.exec(all);
  return { run, round, step: `build#${round}` };
};

/** Like a real model, it goes by what the conversation holds: it works until it has seen its tool succeed. */
const model = (request) =>
  request.all.includes('wrote-42') ? 'Done.' : bash(`echo ok > built-${subjectOf(request).round}; echo wrote-$((6*7))`);

export const JOB = {
  pipeline,
  model,
  files: { 'scenario.yaml': scenario, parts: 'left\n1\n2\n3\n4\n5\n6\n7\nright\n' },
};

export const ANSWERS = {
  'agree#1': { choice: 'reject', feedback: 'Look again.' },
  'agree#2': { choice: 'approve', feedback: 'Now it is right.' },
};
