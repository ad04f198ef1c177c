import { createHub } from '../support/hub.js';
import { structured } from '../support/model.js';
import { builds, CONFIGURED, dispatches, moduleOf, sddPlan, team } from '../support/team.js';
import { createWorld } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const PLAN = 'docs/plans/2027-01-02-modules.md';
const isAbout = (request, name) => request.all.includes(`Add ${name}`);

test('sdd reports every fault of a plan at launch, with its line', async () => {
  const plan = sddPlan(['one', 'two', 'three'])
    .replace(/#### Rollback[^#]*/, '')
    .replace(/#### Rollback[^#]*$/, '');
  const project = await world.project({ pipeline: '', files: { ...CONFIGURED, [PLAN]: plan } });
  const { code, stderr } = await project.gw('run', 'sdd', '--plan', PLAN);
  expect([code, stderr.match(/modules.md:\d+:\d+ .*rollback/gi)?.length]).toEqual([2, 2]);
  expect((await project.gw('run', 'sdd', '--plan', 'lost.md')).stderr).toContain('run write-plan');
  expect(await project.json('runs')).toEqual([]);
});

test('sdd researches, asks, redesigns one task from clean files, and lists what was deferred and waived', async () => {
  const hub = createHub(world);
  const unmet = (finding) => structured({ outcome: 'fail', criteria: [], findings: [finding] });
  const project = await world.project({
    pipeline: '',
    env: hub.env,
    files: {
      ...CONFIGURED,
      [PLAN]: sddPlan(['asks', 'redone', 'python'], (name) =>
        name === 'python' ? { stack: 'Python 3.12', needs: 'Task 1 complete' } : {},
      ),
      '.claude/agents/python-dev.md': 'You are python-dev.',
    },
    model: team({
      implementer(request) {
        if (isAbout(request, 'asks') && request.turn === 0)
          return structured({ outcome: 'question', report: 'Which number?' });
        if (!isAbout(request, 'redone') || request.all.includes('"redesign"')) return undefined;
        const files = { ...moduleOf('redone'), 'first.test.mjs': `// ${request.turn}` };
        return builds(files, structured({ outcome: 'pass', report: 'First try.' }))(request);
      },
      'python-dev': builds(
        moduleOf('python'),
        structured({ outcome: 'pass', report: 'Built.', deferred: ['It has no type hints.'] }),
      ),
      'spec-reviewer': (request) =>
        isAbout(request, 'redone') ? unmet('redone.mjs:1 — It exports a number.') : undefined,
    }),
  });
  const { pulls } = hub.attach(project);
  const { stdout, stderr } = await project.gw(
    'run',
    'sdd',
    '--plan',
    PLAN,
    '--detach',
    '--var',
    'research=The payout API',
  );
  expect(stderr).toContain('task 2: node redone.test.mjs');
  const id = stdout.trim();
  const answers = {
    implement: [['answer', 'The number one.']],
    'spec-review': [
      ['redesign', ''],
      ['waive', 'A number will do.'],
    ],
  };
  let view;
  while ((view = await project.json('wait', id)).status === 'waiting') {
    const [{ id: gate, stage }] = view.gates;
    const [choice, feedback] = answers[stage].shift();
    await project.gw('answer', id, choice, '--gate', gate, '--feedback', feedback);
  }

  expect([view.status, answers]).toEqual(['passed', { implement: [], 'spec-review': [] }]);
  const [, answered] = dispatches(project, 'implementer').filter((request) => isAbout(request, 'asks'));
  expect([answered.turn > 0, answered.last]).toEqual([true, expect.stringContaining('The number one.')]);
  expect(answered.all).toContain('docs/research/modules.md');
  expect(answered.all).not.toContain('ten calls');
  expect(project.git('log', '--reverse', '--format=%s', '--name-only', `main..${view.branch}`).split(/\n+/)).toEqual([
    'Add research for Add modules',
    'docs/research/modules.md',
    'Add modules',
    ...['asks', 'python', 'redone'].flatMap((name) => Object.keys(moduleOf(name))),
  ]);
  expect(pulls()).toMatchObject([
    {
      title: 'Add modules',
      body: expect.stringMatching(
        /It has no type hints[^]*Waived[^]*spec-review#\d+ of "Add redone".*A number will do.*\n.*It exports a number/,
      ),
    },
  ]);
});
