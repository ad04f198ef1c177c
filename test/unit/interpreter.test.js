import { reopen } from '../../workflows/interpreter/reopen.ts';
import { transition, wantedCalls } from '../../workflows/interpreter/run.ts';
import { compileProject } from '../support/compile.js';
import { begin, report, simulate } from '../support/simulate.js';
import { agent, command, gate } from '../support/world.js';

function programOf(stages, loops) {
  const { program, errors } = compileProject({ stages, loops });
  expect(errors).toEqual([]);
  return program;
}

const step = (name, more) => command(name, 'true', more);
const back = (goto, more) => ({ on: { fail: { goto, loop: 'repair', ...more } } });
const repair = (loop, more) =>
  programOf([agent('build'), step('test', back('build', more)), step('last')], { repair: loop });

describe('routes', () => {
  test('an outcome with no route fails the run', () => {
    expect(simulate(programOf([step('a'), step('b')]), { a: 'fail' })).toMatchObject({
      status: 'failed',
      stages: 'f.',
      reason: { step: 'a#1', outcome: 'fail' },
    });
  });

  test.each([
    ['next', 'wpp'],
    ['end', 'wss'],
    ['c', 'wsp'],
  ])('leaving a failure by "goto: %s" is recorded as waived', (goto, stages) => {
    const program = programOf([step('a', { on: { fail: goto } }), step('b'), step('c')]);
    expect(simulate(program, { a: 'fail' })).toMatchObject({ status: 'passed', stages, waivers: ['a#1'] });
  });

  test('a failure that is repaired is no waiver', () => {
    const program = programOf([
      step('test', { on: { fail: 'fix', pass: 'end' } }),
      step('fix', { on: { pass: { goto: 'test', loop: 'repair' } } }),
    ]);
    expect(simulate(program, { 'test#1': 'fail' })).toMatchObject({
      path: ['test#1', 'fix#1', 'test#2'],
      stages: 'pp',
      waivers: [],
    });
  });

  test('"goto: fail" fails even a passing stage', () => {
    expect(simulate(programOf([step('a', { on: { pass: 'fail' } })])).status).toBe('failed');
  });

  test('a condition that later skips a failed stage does not hide the failure', () => {
    const program = programOf([step('build'), step('test', { when: 'build.stdout == x', ...back('build') })]);
    expect(simulate(program, { 'test#1': 'fail', 'test#2/when': 'skip' })).toMatchObject({
      status: 'passed',
      waivers: ['test#1'],
    });
  });

  test('"skip" passes over a stage once, on the way forward', () => {
    const program = programOf([
      agent('plan'),
      gate('ok'),
      step('review', back('plan', { skip: 'ok' })),
      gate('ship', { on: { reject: 'plan' } }),
    ]);
    const { path } = simulate(program, { 'review#1': 'fail', 'ship#1': 'reject' });
    expect(path.join(' ')).toBe('plan#1 ok#1 review#1 plan#2 review#2 ship#1 plan#3 ok#2 review#3 ship#2');
  });

  test('findings go to the stage jumped to, and no further', () => {
    const { calls } = simulate(programOf([step('build'), agent('polish'), step('test', back('build'))]), {
      'test#1': 'fail',
    });
    expect(calls.slice(3).map(({ notes }) => notes.map((note) => note.step))).toEqual([['test#1'], [], []]);
  });

  test('a step is handed only the results that it reads', () => {
    const { calls } = simulate(programOf([step('a'), step('b'), agent('c', { task: '{b.stdout}' })]));
    expect(Object.keys(calls[2].scope.stages)).toEqual(['b']);
  });

  test('names that every object has are ordinary names', () => {
    const program = programOf([
      step('constructor'),
      step('toString', { on: { fail: { goto: 'constructor', loop: 'valueOf' } } }),
    ]);
    expect(simulate(program, ({ id }) => (id === 'toString#1' ? 'fail' : 'pass')).path).toHaveLength(4);
  });
});

describe('loops', () => {
  test.each([0, 1, 3])('a limit of %i allows that many jumps, and then asks', (max) => {
    const { path, open } = simulate(repair(max), { test: 'fail' });
    expect(path.filter((id) => id.startsWith('build'))).toHaveLength(max + 1);
    expect(open).toMatchObject([{ id: `test#${max + 1}/repair#1`, reason: 'spent' }]);
  });

  test('an undeclared loop allows five', () => {
    expect(simulate(programOf([step('test', back('test'))]), { test: 'fail' }).path).toHaveLength(6);
  });

  test.each([
    ['fail', { status: 'failed', stages: 'pf.' }],
    ['continue', { status: 'passed', stages: 'pwp' }],
  ])('"exhausted: %s" does not ask', (exhausted, result) => {
    expect(simulate(repair({ max: 1, exhausted }), { test: 'fail' })).toMatchObject(result);
  });

  test('"retry" gives a new allowance, with the findings and the feedback', () => {
    const { calls, open } = simulate(repair(2), {
      test: 'fail',
      'test#3/repair#1': { outcome: 'retry', hasFeedback: true },
    });
    expect(calls.find(({ id }) => id === 'build#4').notes.map((note) => note.step)).toEqual([
      'test#3',
      'test#3/repair#1',
    ]);
    expect(open[0].id).toBe('test#5/repair#2');
  });

  test("a loop's gate can have choices of its own", () => {
    const program = repair({
      max: 0,
      choices: ['replan', 'abort'],
      on: { replan: { goto: 'build', renew: 'repair' } },
    });
    const { path } = simulate(program, { 'test#1': 'fail', 'test#1/repair#1': 'replan' });
    expect(path.slice(2)).toEqual(['test#1/repair#1', 'build#2', 'test#2', 'last#1']);
  });

  test('routes that name one loop share it, and "renew" starts it again', () => {
    const stages = [
      step('a', back('a')),
      step('b', back('a')),
      gate('g', { on: { reject: { goto: 'a', renew: 'repair' } } }),
    ];
    const program = programOf(stages, { repair: 1 });
    expect(simulate(program, { 'a#1': 'fail', b: 'fail' }).open[0].id).toBe('b#1/repair#1');
    expect(simulate(program, { 'a#1': 'fail', 'g#1': 'reject', 'b#2': 'fail' }).status).toBe('passed');
  });

  test('it asks early only when the tree and every output are the same', () => {
    const failing = (tree, signature) => (call) =>
      call.reason
        ? undefined
        : { outcome: call.stage === 'test' ? 'fail' : 'pass', tree: tree(call), signature: signature(call) };
    const same = () => 'same';
    const reasons = [
      failing(same, same),
      failing(({ id }) => id, same),
      failing(same, ({ id, stage }) => (stage === 'build' ? id : '')),
      failing(() => undefined, same),
    ];
    expect(reasons.map((respond) => simulate(repair(4), respond).open[0].reason)).toEqual([
      'stuck',
      'spent',
      'spent',
      'spent',
    ]);
  });

  test('a resume after "abort" asks again under a new id, and grants no rounds', () => {
    const program = repair(1);
    const { state, status } = simulate(program, { test: 'fail', 'test#2/repair#1': 'abort' });
    expect([status, wantedCalls(program, reopen(program, state))[0].id]).toEqual(['failed', 'test#2/repair#2']);
  });

  describe('a resume after "exhausted: fail"', () => {
    const spent = { max: 0, exhausted: 'fail' };
    const review = agent('review', { verdicts: { pass: 'YES', fail: 'NO' }, ...back('build') });
    const program = programOf([agent('build'), review, step('last')], { repair: spent });
    const { state } = simulate(program, { review: 'fail' });

    test("has an agent's findings acted on before it judges again, for one round", () => {
      const { calls, status } = simulate(program, { review: 'fail' }, reopen(program, state));
      expect(status).toBe('failed');
      expect(calls).toMatchObject([{ id: 'build#2', notes: [{ step: 'review#1' }] }, { id: 'review#2' }]);
    });

    test('can go on from the judge, for work that was mended by hand, but not from behind it', () => {
      expect(simulate(program, {}, reopen(program, state, { from: 'review' })).path).toEqual(['review#2', 'last#1']);
      expect(() => reopen(program, state, { from: 'last' })).toThrow('has not got past');
    });

    test('only runs a command again', () => {
      const checked = repair(spent);
      const failed = simulate(checked, { test: 'fail' }).state;
      expect(simulate(checked, {}, reopen(checked, failed)).path).toEqual(['test#2', 'last#1']);
    });
  });
});

describe('faults', () => {
  const program = programOf([agent('work', { retries: 2, verdicts: { pass: 'YES', fail: 'NO' }, ...back('work') })], {
    repair: 0,
  });

  test('passing ones back off, spend no round, and then pause', () => {
    const { calls, status, state } = simulate(program, {
      work: { cause: 'unavailable', spend: { usd: 1, inputTokens: 0, outputTokens: 0, unpriced: 0 } },
    });
    expect(calls.map(({ id, attempt, notBefore }) => [id, attempt, notBefore])).toEqual([
      ['work#1', 1, undefined],
      ['work#1', 2, 1000],
      ['work#1', 3, 5000],
    ]);
    expect([status, state.spend.usd]).toEqual(['paused', 3]);
    expect(simulate(program, {}, reopen(program, state))).toMatchObject({
      status: 'passed',
      calls: [{ id: 'work#1', attempt: 4 }],
    });
  });

  test('a usage limit waits for its reset, however often', () => {
    const { calls, status } = simulate(program, ({ attempt }) =>
      attempt < 9 ? { cause: 'usage_limit', until: 77 } : 'pass',
    );
    expect([status, calls.at(-1).notBefore]).toEqual(['passed', 77]);
  });

  test('a report for another run, step or attempt counts for nothing', () => {
    const state = begin(program);
    const [call] = wantedCalls(program, state);
    for (const wrong of [{ run: 'other' }, { step: 'work#2' }, { attempt: 2 }]) {
      expect(report(program, state, call, { outcome: 'pass', ...wrong }).main).toEqual(state.main);
    }
  });

  test('a cancel cannot be softened into a pause, or called off', () => {
    const events = [{ type: 'cancel' }, { type: 'pause', now: false }, { type: 'proceed' }];
    expect(events.reduce((state, event) => transition(program, state, event), begin(program)).halt).toEqual({
      status: 'cancelled',
      drain: false,
    });
  });
});

describe('containers', () => {
  const { main: inner } = programOf([step('make'), step('check', back('make'))], { repair: 1 });
  const base = programOf([
    step('a'),
    step('b'),
    gate('g'),
    gate('h'),
    step('outer', { on: { fail: { goto: 'a', loop: 'again' } } }),
  ]);
  const [a, b, g, h, outer] = base.main.stages;
  const withStages = (...stages) => ({ ...base, main: { ...base.main, stages } });
  const parallel = (stages, more) => ({
    name: 'a',
    on: {},
    node: { kind: 'parallel', stages, concurrency: 9, failFast: true, ...more },
  });
  const forEach = (more) => ({
    name: 'a',
    on: {},
    node: {
      kind: 'for_each',
      items: { ...a.node, kind: 'action' },
      body: inner,
      concurrency: 2,
      failFast: true,
      ...more,
    },
  });
  const items = (...afters) => ({
    outcome: 'pass',
    items: afters.map((after, index) => ({ data: `item ${index + 1}`, after })),
  });
  const hold = () => undefined;

  test("a group's counters do not leak into the next outer round", () => {
    const program = withStages({ name: 'a', on: {}, node: inner }, outer);
    const { path, status } = simulate(program, { 'a#1/check#1': 'fail', 'outer#1': 'fail', 'a#2/check#1': 'fail' });
    expect([status, path.slice(-3)]).toEqual(['passed', ['a#2/make#2', 'a#2/check#2', 'outer#2']]);
  });

  test('several gates are open at once, and each takes its own answer', () => {
    const program = withStages(parallel([g, h]));
    const { open, state } = simulate(program, ({ stage }) => stage === 'h' && 'approve');
    expect(open.map(({ id }) => id)).toEqual(['a#1/g#1']);
    expect(simulate(program, {}, state).status).toBe('passed');
  });

  test('a parallel block keeps to its concurrency', () => {
    expect(simulate(withStages(parallel([a, b, g], { concurrency: 2 })), hold).open).toHaveLength(2);
  });

  test('failing fast drops the others, and a resume repeats only what had not passed', () => {
    const program = withStages(parallel([a, b, outer]));
    const { status, state, path } = simulate(program, { b: 'fail' });
    expect([status, path]).toEqual(['failed', ['a#1/a#1', 'a#1/b#1']]);
    expect(simulate(program, {}, reopen(program, state)).calls).toMatchObject([
      { id: 'a#1/b#2' },
      { id: 'a#1/outer#1', attempt: 2 },
    ]);
  });

  test('without failing fast, every member finishes first', () => {
    expect(simulate(withStages(parallel([a, b], { failFast: false })), { a: 'fail' })).toMatchObject({
      status: 'failed',
      path: ['a#1/a#1', 'a#1/b#1'],
    });
  });

  test('items wait for those they depend on, and each has its own loop and its own value', () => {
    const program = withStages(forEach());
    const listed = simulate(program, ({ id }) => id === 'a#1/items' && items([], [0], []));
    expect(listed.open.map(({ id, scope }) => [id, scope.item])).toEqual([
      ['a#1[1]/make#1', 'item 1'],
      ['a#1[3]/make#1', 'item 3'],
    ]);
    const { status, path } = simulate(program, ({ id }) => (id.endsWith('check#1') ? 'fail' : 'pass'), listed.state);
    expect([status, path.length]).toEqual(['passed', 12]);
  });

  test('a waiver deep inside is listed, and no items is a pass', () => {
    const program = withStages(forEach());
    expect(
      simulate(program, { 'a#1/items': items([]), check: 'fail', 'a#1[1]/check#2/repair#1': 'waive' }).waivers,
    ).toEqual(['a#1[1]/check#2']);
    expect(simulate(program, { 'a#1/items': items() }).status).toBe('passed');
  });
});

test('a gate whose automatic answer renews the loop around it needs a person', () => {
  const stages = [gate('g', { on: { approve: { goto: 'next', renew: 'repair' } } }), step('t', back('g'))];
  expect(compileProject({ stages }).context.needs.person).toBe('g');
});
