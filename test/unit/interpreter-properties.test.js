import fc from 'fast-check';
import { reopen } from '../../workflows/interpreter/reopen.ts';
import { endStatus, transition, wantedCalls } from '../../workflows/interpreter/run.ts';
import { digestOf } from '../../src/store/digest.ts';
import { compileProject } from '../support/compile.js';
import { inspect } from '../support/inspect.js';
import { nestedPipelines, renewingPipelines } from '../support/nested-pipelines.js';
import { begin, report, simulate } from '../support/simulate.js';

const NAMES = ['s0', 's1', 's2', 's3', 's4'];
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const loopName = fc.constantFrom('one', 'other');
const route = fc.record({
  goto: fc.constantFrom(...NAMES, 'next', 'end', 'fail'),
  loop: maybe(loopName, 12),
  renew: fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: loopName }),
  skip: maybe(fc.constantFrom(...NAMES)),
});
const stage = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant('command'),
      run: fc.constant('true'),
      on: fc.record({ pass: maybe(route), fail: maybe(route, 9) }),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({
      type: fc.constant('human_gate'),
      on: fc.record({ approve: maybe(route), reject: maybe(route) }),
    }),
  },
);
const loop = fc.record({ max: fc.integer({ min: 0, max: 3 }), exhausted: fc.constantFrom('ask', 'fail', 'continue') });

/** Headless runs of the pipelines that the compiler accepts, each with a fixed outcome for every step id. */
function forAllRuns(check) {
  const pipelines = fc.record({
    loops: fc.record({ one: loop, other: loop }),
    stages: fc.array(stage, { minLength: 5, maxLength: 5 }),
  });
  const property = fc.property(pipelines, fc.nat(), fc.nat(16), (pipeline, seed, failures) => {
    const stages = pipeline.stages.map((each, index) => ({ name: NAMES[index], ...each }));
    const { program } = compileProject({ ...pipeline, stages }, { headless: true });
    fc.pre(program !== undefined);
    const respond = ({ id }) => (parseInt(digestOf(seed + id)[0], 16) < failures ? 'fail' : 'pass');
    check(program, respond, simulate(program, respond, begin(program, true)));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
}

test('every run ends unattended, and uses no id twice', () => {
  forAllRuns((_, __, { status, path }) => {
    expect(['passed', 'failed']).toContain(status);
    expect(new Set(path).size).toBe(path.length);
  });
});

test('a run passes only if the last run of each stage passed or is listed as waived', () => {
  forAllRuns((_, respond, { status, calls, waivers }) => {
    const last = new Map(calls.filter(({ node }) => node.kind === 'command').map((call) => [call.stage, call]));
    const failing = [...last.values()].filter((call) => respond(call) === 'fail').map(({ id }) => id);
    fc.pre(status === 'passed');
    expect(waivers.toSorted()).toEqual(failing.toSorted());
  });
});

test('pausing and resuming after every step gives the same steps and result', () => {
  forAllRuns((program, respond, whole) => {
    let run = { state: begin(program, true) };
    const path = [];
    while (!run.status) {
      const paused = transition(program, run.state, { type: 'pause', now: false });
      let answers = 1;
      run = simulate(program, (call) => answers-- > 0 && respond(call), reopen(program, paused));
      path.push(...run.path);
    }
    expect({ path, status: run.status, stages: run.stages }).toEqual({
      path: whole.path,
      status: whole.status,
      stages: whole.stages,
    });
  });
});

/** The same over nested pipelines. Agents may fail too, and branches take their turns in a scrambled order. */
function forAllNestedRuns(check, numRuns) {
  const property = fc.property(
    nestedPipelines,
    fc.nat(),
    fc.integer({ min: 2, max: 14 }),
    (pipeline, seed, failures) => {
      const { program, bound, itemsOf } = inspect(pipeline, { headless: true });
      fc.pre(program !== undefined && bound.most <= 400);
      const draw = (text) => parseInt(digestOf(seed + text).slice(0, 6), 16);
      const fails = ({ id }) => draw(id) % 16 < failures;
      function respond(call) {
        if (call.id.endsWith('/items')) return { outcome: 'pass', items: itemsOf(call) };
        if (call.stage === 'worktree:merge') return fails(call) ? 'conflict' : 'pass';
        return fails(call) && /^s\d+$|:evaluator$/.test(call.stage) ? 'fail' : 'pass';
      }
      const order = (a, b) => draw(`turn ${a.id}`) - draw(`turn ${b.id}`);
      const run = (state, options) => simulate(program, respond, state, { order, ...options });
      check({ program, bound, run, whole: run(begin(program, true)) });
    },
  );
  fc.assert(property, { seed: 1, numRuns });
}

test('every nested run ends within the bound that check gave', () => {
  let reached = 0;
  forAllNestedRuns(({ bound, whole: { status, calls, path } }) => {
    const dispatches = calls.filter(({ node }) => node.kind === 'agent').length;
    expect(['passed', 'failed']).toContain(status);
    expect(dispatches).toBeLessThanOrEqual(bound.most);
    expect(new Set(path).size).toBe(path.length);
    if (dispatches === bound.most) reached += 1;
  }, 60);
  expect(reached).toBeGreaterThan(10);
});

test('stopping a nested run after every step, and resuming it, gives the same steps and result', () => {
  forAllNestedRuns(({ program, run, whole }) => {
    let part = { state: begin(program, true) };
    const path = [];
    while (!part.status) {
      part = run(reopen(program, transition(program, part.state, { type: 'pause', now: true })), { steps: 1 });
      path.push(...part.path);
    }
    const outcomeOf = ({ status, stages, waivers }) => ({ status, stages, waivers });
    // A post step's id holds the epoch, which each resume raises.
    const steps = path.map((id) => id.replace(/^post#\d+/, 'post#1'));
    expect({ path: steps, ...outcomeOf(part) }).toEqual({ path: whole.path, ...outcomeOf(whole) });
  }, 40);
});

/** Tries every outcome at every step of a flat list. Chance alone seldom finds the longest run. */
function longestRun(program) {
  const known = new Map();
  function from(state) {
    if (endStatus(state)) return 0;
    const { stage, loops, skip, escalation } = state.main;
    const key = JSON.stringify([stage, loops, skip, escalation]);
    if (!known.has(key)) {
      const [call] = wantedCalls(program, state);
      const outcomes = call.automatic ? [call.automatic] : ['pass', 'fail'];
      const rest = Math.max(...outcomes.map((outcome) => from(report(program, state, call, outcome))));
      known.set(key, rest + (call.node.kind === 'agent' ? 1 : 0));
    }
    return known.get(key);
  }
  return from(begin(program, true));
}

test('no choice of outcomes takes shared and renewed loops past the bound', () => {
  const property = fc.property(renewingPipelines, (pipeline) => {
    const { program, bound } = inspect(pipeline, { headless: true });
    fc.pre(program !== undefined);
    expect(longestRun(program)).toBeLessThanOrEqual(bound.most);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
