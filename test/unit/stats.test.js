import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { readPast } from '../../src/runs/stats/record.ts';
import { runStats } from '../../src/runs/stats/index.ts';
import { answered, asked, began, closed, ended, opened, pastRuns, spent, START, worked } from '../support/past-runs.js';
import { scratchDir } from '../support/scratch.js';
import { agent, command, gate } from '../support/world.js';

const verdicts = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };
const repair = { fail: { goto: 'write', loop: 'repair' } };
const PIPELINE = {
  loops: { repair: 1 },
  stages: [
    agent('write', { verdicts }),
    command('test', 'true', { on: repair }),
    agent('review', { agent: 'reader', verdicts, on: repair }),
    agent('note', { agent: 'reader' }),
    {
      name: 'each',
      type: 'for_each',
      items: ['a', 'b'],
      stages: [agent('judge', { agent: 'reader', schema: { properties: { outcome: { enum: ['pass', 'fail'] } } } })],
    },
    gate('ship', {
      choices: ['approve', 'reject', 'rework', 'quietly'],
      on: { rework: { goto: 'write' }, quietly: 'next' },
    }),
  ],
};

let dir, runs;
beforeEach(() => (runs = pastRuns((dir = scratchDir()), PIPELINE)));
afterEach(() => rmSync(dir, { recursive: true }));

async function statsOf(...records) {
  for (const record of records) await runs.add(record);
  const stats = await runStats(runs);
  const by = (rows, key) => Object.fromEntries(rows.map((row) => [row[key], row]));
  return { ...stats, stage: by(stats.stages, 'stage'), checkpoint: by(stats.checkpoints, 'name') };
}

test('only a read-only agent that decides gives verdicts, and a second round is no first pass', async () => {
  const {
    total,
    stage,
    checkpoint,
    verdicts: given,
  } = await statsOf(
    [worked('write#1', 'pass'), worked('review#1', 'pass'), worked('note#1', 'pass'), closed('passed')],
    [
      worked('write#1', 'pass'),
      worked('test#1', 'pass', { kind: 'command' }),
      worked('review#1', 'fail', { findings: ['a', 'b'] }),
      worked('write#2', 'pass'),
      worked('review#2', 'pass'),
      closed('passed'),
    ],
  );
  expect(total).toMatchObject({ runs: 2, passed: 2, firstPassRate: 0.5, meanRounds: 1.5 });
  expect(Object.keys(checkpoint)).toEqual(['review', 'test']);
  expect(checkpoint.review).toMatchObject({ kind: 'reviewer', decisions: 3, stopped: 1, findings: 2 });
  expect(stage.review).toMatchObject({ reached: 2, rounds: 3, firstPassRate: 0.5 });
  expect(given.map(({ step, verdict, findings }) => [step, verdict, findings].join())).toEqual([
    'review#2,pass,0',
    'review#1,fail,2',
    'review#1,pass,0',
  ]);
  expect((await runStats(runs, { verdicts: 1 })).verdicts).toEqual([given[0]]);
});

test('a retry costs money and time but no round, and what is reported twice counts once', async () => {
  const second = { attempt: 2, model: 'opus', spend: spent(2), after: 5 };
  const { total, stage, models } = await statsOf([
    worked('write#1', undefined, { model: 'opus', spend: spent(1), after: 3 }),
    { ...began('write#1', second), after: 60 },
    ended('write#1', 'pass', second),
    ended('write#1', undefined, { attempt: 2 }),
    worked('review#1', 'pass'),
    worked('review#1', 'pass', { attempt: 2 }),
    closed('passed'),
  ]);
  expect(stage.write).toMatchObject({ rounds: 1, retries: 1, costUsd: 3, workingMs: 8000 });
  expect(stage.review).toMatchObject({ rounds: 1, retries: 1 });
  expect(total).toMatchObject({ firstPassRate: 1, costUsd: 3, costComplete: true, workingMs: 10_000 });
  expect(models).toMatchObject([{ model: 'default' }, { model: 'opus', steps: 1, costUsd: 3, inputTokens: 20 }]);
});

test('each item has its own first round, and steps side by side take their time once', async () => {
  const [a, b] = ['each#1[1]/judge#1', 'each#1[2]/judge#1'];
  const { total, stage, checkpoint } = await statsOf([
    began(a),
    began(b),
    ended(a, 'pass', { after: 4 }),
    ended(b, 'fail'),
    closed('failed'),
  ]);
  expect(stage.judge).toMatchObject({ reached: 2, meanRounds: 1, firstPassRate: 0.5, workingMs: 9000 });
  expect(checkpoint.judge).toMatchObject({ kind: 'reviewer', stopRate: 0.5 });
  expect(total).toMatchObject({ failed: 1, firstPassRate: 0, workingMs: 5000 });
});

test('a gate stops work by where its choice leads, and an automatic answer decides nothing', async () => {
  const choices = ['reject', 'rework', 'quietly', 'approve'];
  const { total, checkpoint } = await statsOf(
    ...choices.map((choice) => [asked('ship#1'), answered('ship#1', choice, 10)]),
    [asked('ship#1'), answered('ship#1', 'reject', 1, 'automatic')],
  );
  expect(checkpoint.ship).toMatchObject({ kind: 'gate', decisions: 4, stopped: 2, automatic: 1, waitingMs: 41_000 });
  expect(total).toMatchObject({ open: 5, waitingMs: 41_000, workingMs: 0, firstPassRate: null, meanRounds: null });
});

test("a waived run is no first pass, and the engine's gates are no rounds", async () => {
  const spentLoop = (choice) => [
    worked('review#1', 'fail'),
    asked('review#1/repair#1', 'review'),
    answered('review#1/repair#1', choice),
  ];
  const { total, stage, checkpoint } = await statsOf(
    [
      asked('run/budget#1'),
      answered('run/budget#1', 'continue'),
      spentLoop('waive'),
      closed('passed', { waivers: ['review#1'] }),
    ],
    [spentLoop('abort'), closed('failed')],
  );
  expect(total).toMatchObject({ passed: 1, withWaivers: 1, firstPass: 0 });
  expect(Object.values(stage)).toMatchObject([{ stage: 'review', rounds: 2, waived: 1 }]);
  expect(checkpoint).toMatchObject({
    'review/repair': { kind: 'escalation', decisions: 2, stopped: 1 },
    budget: { stopped: 0 },
  });
});

test('a resumed run counts once, and a pause is neither work nor waiting', async () => {
  const { total, checkpoint } = await statsOf(
    [
      asked('ship#1'),
      closed('paused', { after: 5 }),
      opened(2, 900),
      asked('ship#1', 'ship', 2),
      answered('ship#1', 'approve', 2),
      closed('passed'),
    ],
    [
      worked('write#1', undefined),
      closed('failed'),
      opened(2, 900),
      worked('write#1', 'pass', { attempt: 2 }),
      closed('passed'),
    ],
    [closed('failed'), opened(2)],
    [closed('cancelled')],
  );
  expect(total).toMatchObject({
    runs: 4,
    passed: 2,
    failed: 0,
    open: 1,
    cancelled: 1,
    firstPassRate: 0.5,
    workingMs: 2000,
    waitingMs: 7000,
  });
  expect(checkpoint.ship).toMatchObject({ decisions: 1, waitingMs: 7000 });
});

test('a cost that is unknown is never zero', async () => {
  const { total, stage } = await statsOf(
    [worked('write#1', 'pass', { spend: spent(0, 1) }), worked('review#1', 'pass', { spend: spent(0.5) })],
    [began('note#1'), closed('cancelled')],
  );
  expect([stage.write.costUsd, stage.note.costUsd, stage.review.costComplete]).toEqual([null, null, true]);
  expect(total).toMatchObject({ costUsd: 0.5, costComplete: false });
});

test('filters choose whole runs, and scripted or damaged ones are left out and named', async () => {
  const record = [worked('write#1', 'pass', { spend: spent(1) })];
  await runs.add(record, { pipeline: 'other' });
  await runs.add(record, { project: 'blog', createdAt: new Date(2026, 2, 11, 0, 1).getTime() });
  await runs.add(record, { runtime: 'scripted', createdAt: Date.now() });
  const damaged = await runs.add(record);
  rmSync(join(dir, '.gatewalk/runs', damaged, 'blobs'), { recursive: true });
  const { days, leftOut } = await runStats(runs);
  expect(days.map(({ day }) => day)).toEqual(['2026-03-10', '2026-03-11']);
  expect(leftOut).toEqual({ scripted: 1, unreadable: [damaged] });
  for (const filter of [
    { pipeline: 'other' },
    { project: 'blog' },
    { since: '2026-03-11' },
    { since: '2026-03-10 12:01' },
  ])
    expect((await runStats(runs, filter)).total).toMatchObject({ runs: 1, costUsd: 1 });
  expect(await runStats(runs, { since: '1h', scripted: true })).toMatchObject({
    total: { runs: 1, costUsd: 0 },
    models: [{ model: 'scripted' }],
  });
  for (const since of ['', '7', 'yesterday', '2026-02-30', '3 parsecs'])
    await expect(runStats(runs, { since })).rejects.toThrow('is not a date');
});

test('whatever a record holds, work and waiting fit into the time that it spans', () => {
  const step = fc.constantFrom('a#1', 'b#1');
  const attempt = fc.record({ attempt: fc.integer({ min: 1, max: 2 }) });
  const entry = fc.oneof(
    fc.tuple(step, attempt).map(([id, more]) => began(id, more)),
    fc.tuple(step, attempt).map(([id, more]) => ended(id, 'pass', more)),
    fc.constantFrom(asked('g#1'), answered('g#1', 'approve'), opened(), closed('paused')),
  );
  const property = fc.property(fc.array(fc.tuple(entry, fc.nat(1000)), { minLength: 1, maxLength: 30 }), (timed) => {
    const record = timed.map(([each, ms]) => ({ ...each, at: START + ms }));
    const span = Math.max(...record.map(({ at }) => at)) - record[0].at;
    const { workingMs, waitingMs, steps } = readPast(record);
    const ofSteps = steps.filter(({ kind }) => kind !== 'gate').reduce((sum, { ms }) => sum + ms, 0);
    expect(workingMs + waitingMs).toBeLessThanOrEqual(span);
    expect(workingMs).toBeLessThanOrEqual(ofSteps);
    expect(steps.filter(({ ms }) => ms < 0 || ms > span)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
