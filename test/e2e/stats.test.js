import { structured } from '../support/model.js';
import { agent, command, createWorld, gate } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

test('the figures of real runs need no engine, and agree with what the runs cost', async () => {
  const verdicts = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };
  const review = agent('review', {
    agent: 'reader',
    model: 'opus',
    verdicts,
    on: { fail: { goto: 'write', loop: 'repair' } },
  });
  const project = await world.project({
    pipeline: {
      name: 'job',
      loops: { repair: 1 },
      stages: [command('write', 'echo more >> work'), review, gate('ship')],
    },
    files: {
      'agents/reader.md': '---\ntools: Read\n---\nYou read.\n',
      'play.yaml': { stages: { review: [{ say: 'VERDICT: PASS' }] } },
    },
    model: () => '- It is slow.\n- It has no test.\n\nVERDICT: FAIL',
  });
  expect((await project.gw('stats')).stdout).toBe('There is no run to count.\n');
  const id = await project.detach('--project', '=1+1;=2');
  for (const choice of ['waive', 'approve']) {
    await project.gw('wait', id);
    await project.gw('answer', id, choice);
  }
  const { costUsd } = await project.json('wait', id);
  await project.run('--scenario', 'play.yaml', '--headless');
  await world.gw('engine', 'stop');

  expect(costUsd).toBeGreaterThan(0);
  expect(await project.json('stats')).toMatchObject({
    total: { runs: 1, passed: 1, withWaivers: 1, firstPassRate: 0, meanRounds: 2, costUsd },
    checkpoints: [
      { name: 'review', kind: 'reviewer', decisions: 2, stopped: 2, findings: 4 },
      { name: 'review/repair', kind: 'escalation', decisions: 1, stopped: 0 },
      { name: 'ship', kind: 'gate', decisions: 1, stopped: 0 },
      { name: 'write', kind: 'check', decisions: 2, stopped: 0 },
    ],
    models: [{ model: 'opus', steps: 2, costUsd }],
  });
  expect(await project.gw('stats')).toMatchObject({
    stdout: expect.stringMatching(/^review +reviewer +2 +2 +100% +4 /m),
    stderr: expect.stringContaining('1 scripted run'),
  });
  expect((await project.gw('stats', '--scripted', '--csv', 'checkpoints')).stdout).toContain(
    '"job","ship","gate",1,0,1,',
  );
  const [header, latest] = (await project.gw('stats', '--csv')).stdout.replace(/"(\w+)"/g, '$1').split('\n');
  expect(header).toBe('at,run,pipeline,project,step,stage,kind,verdict,stopped,findings,blocker,major,minor,nit');
  expect(latest).toContain(`${id},job,"'=1+1;=2","review#2",review,reviewer,fail,true,2,,,,`);
  expect(await project.gw('stats', '--since', 'lately')).toMatchObject({ code: 2 });
  expect((await world.json('engine', 'status')).running).toBe(false);
});

test("a review's report is a verdict, with its findings by severity", async () => {
  const finding = (severity, line) => ({
    severity,
    file: 'a.js',
    line,
    title: `A ${severity} fault`,
    detail: 'It is wrong.',
  });
  const findings = [finding('blocker', 1), finding('nit', 50), finding('nit', 100)];
  const project = await world.project({
    pipeline: {
      name: 'audit',
      stages: [
        agent('code', { read_only: true, schema: { properties: { findings: { type: 'array' } } } }),
        { name: 'merge', type: 'merge_findings', from: ['code'] },
        { name: 'verdict', type: 'review_report', findings: 'merge.findings' },
      ],
    },
    model: ({ turn }) => (turn === 0 ? structured({ findings }) : 'Done.'),
  });
  await project.run();
  const counts = { blocker: 1, major: 0, minor: 0, nit: 2 };
  expect(await project.json('stats', '--pipeline', 'audit')).toMatchObject({
    verdicts: [{ kind: 'report', verdict: 'request_changes', stopped: true, findings: 3, counts }],
    checkpoints: [{ name: 'verdict', stopRate: 1, ...counts }],
  });
  expect((await project.gw('stats', '--pipeline', 'audit')).stdout).toContain('1 blocker, 2 nit');
});
