import fc from 'fast-check';
import { doubtsAbout } from '../../src/program/evidence.ts';
import { reopen } from '../../workflows/interpreter/reopen.ts';
import { endStatus, transition, wantedCalls } from '../../workflows/interpreter/run.ts';
import { compileProject } from '../support/compile.js';
import { begin, report } from '../support/simulate.js';
import { agent, command, gate } from '../support/world.js';

const REQUIRES = ['test', 'review', 'ship'];

const onFailure = fc.constantFrom(
  { goto: 'build', loop: 'repair' },
  { goto: 'build', loop: 'repair', skip: ['test'] },
  'next',
  'commit',
);
const pipelines = fc.record({
  loop: fc.record({ max: fc.nat(2), exhausted: fc.constantFrom('ask', 'ask', 'continue') }),
  test: onFailure,
  review: onFailure,
  reject: fc.constantFrom('build', 'review', 'next'),
  stale: fc.constantFrom('test', 'review', 'ship', 'commit'),
  when: fc.constantFrom(undefined, undefined, 'build.summary == x'),
  headless: fc.boolean(),
});

/** Few trees, so that an edit often brings back one that was seen before. */
const edit = fc.oneof(
  { weight: 6, arbitrary: fc.constant(undefined) },
  { weight: 1, arbitrary: fc.constantFrom('A', 'B', 'C') },
);
const moves = fc.array(
  fc.record({
    before: edit,
    during: edit,
    fails: fc.nat(3).map((n) => n === 0),
    choice: fc.nat(5),
    resume: fc.option(fc.constantFrom('here', 'build', 'test', 'ship', 'commit'), { freq: 2 }),
  }),
  { minLength: 60, maxLength: 60 },
);

function programOf({ loop, test, review, reject, stale, when }) {
  const stages = [
    agent('build'),
    command('test', 'true', { when, on: { fail: test } }),
    agent('review', { read_only: true, verdicts: { pass: 'GOOD', fail: 'BAD' }, on: { fail: review } }),
    gate('ship', { on: { reject } }),
    { name: 'commit', type: 'commit', requires: REQUIRES, on: { stale: { goto: stale, loop: 'again' } } },
  ];
  return compileProject({ loops: { repair: loop }, stages }).program;
}

/** Plays moves through the real interpreter and the real rule. Beside them it keeps its own plain account of who vouched for what. */
function play(pipeline, script) {
  const program = programOf(pipeline);
  const [record, commits, vouched, leftBy] = [[], [], {}, {}];
  let state = begin(program, pipeline.headless);
  let tree = 'A';
  for (const { before, during, fails, choice, resume } of script) {
    if (endStatus(state) || resume === 'here') {
      const closed = transition(program, state, { type: 'pause', now: true });
      try {
        state = reopen(program, closed, { from: resume && resume !== 'here' ? resume : undefined });
      } catch {
        continue;
      }
    }
    const [call] = wantedCalls(program, state);
    const { id: step, stage, node } = call;
    const start = (tree = before ?? tree);
    if (node.quick) {
      state = report(program, state, call, fails ? 'skip' : 'pass');
      continue;
    }
    if (stage === 'commit' && !call.reason) {
      const isStale = doubtsAbout(tree, REQUIRES, call.scope.stages, record).length > 0;
      if (!isStale) commits.push({ tree, vouched: REQUIRES.map((name) => vouched[name]) });
      state = report(program, state, call, { outcome: isStale ? 'stale' : 'pass', tree });
      continue;
    }
    tree = during ?? tree;
    const unsteady = stage !== 'build' && tree !== start;
    const outcome =
      node.kind === 'gate'
        ? (call.automatic ?? node.choices[call.reason ? Math.min(choice, 1) : Number(fails)])
        : fails && stage !== 'build'
          ? 'fail'
          : 'pass';
    const seen = { step, before: { tree: start }, tree };
    const by = call.automatic ? 'automatic' : 'person';
    record.push(
      node.kind === 'gate'
        ? { type: 'gate_answered', ...seen, choice: outcome, by, unsteady }
        : { type: 'step_ended', ...seen, ending: { kind: 'outcome', outcome, unsteady } },
    );
    if (!call.reason)
      [vouched[stage], leftBy[stage]] = [['pass', 'approve'].includes(outcome) && !unsteady ? tree : undefined, tree];
    else if (outcome === 'waive' && by === 'person') vouched[stage] = leftBy[stage];
    state = report(program, state, call, { outcome, tree, unsteady });
  }
  return { commits, waivers: record.filter((entry) => entry.choice === 'waive').length };
}

test('no sequence of edits, loops, answers and resumes commits a tree that was not passed, or waived by a person', () => {
  const totals = { commits: 0, waivers: 0 };
  const property = fc.property(pipelines, moves, (pipeline, script) => {
    const { commits, waivers } = play(pipeline, script);
    expect(commits.filter(({ tree, vouched }) => vouched.some((each) => each !== tree))).toEqual([]);
    totals.commits += commits.length;
    totals.waivers += commits.length > 0 ? waivers : 0;
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
  // A rule that refused everything would hold too.
  expect([totals.commits > 200, totals.waivers > 20]).toEqual([true, true]);
});

test("a pass or a waiver that is only in Temporal's state proves nothing", () => {
  const failed = { type: 'step_ended', step: 'test#1', tree: 'A', ending: { kind: 'outcome', outcome: 'fail' } };
  const claims = [
    { status: 'passed', outcome: 'pass' },
    { status: 'waived', outcome: 'fail', waivedBy: 'test#1/repair#1' },
  ];
  for (const claim of claims)
    expect(doubtsAbout('A', ['test'], { test: { step: 'test#1', tree: 'A', ...claim } }, [failed])).toHaveLength(1);
});
