import fc from 'fast-check';

const VERDICTS = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };
const ROLE = { agent: 'worker' };

const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const sometimes = (share, arbitrary) => weighted([10 - share, fc.constant(undefined)], [share, arbitrary]);
const loopName = fc.constantFrom('one', 'other', 'third');
const loop = fc.record({ max: fc.nat(2), exhausted: fc.constantFrom('ask', 'fail', 'continue', 'continue') });
const loops = fc.record({ one: loop, other: loop, third: loop });

/** A number stands for a place in the list, whose names come later. */
const routeKeys = {
  goto: weighted([8, fc.nat(11)], [2, fc.constantFrom('next', 'end', 'fail')]),
  loop: loopName,
  renew: sometimes(2, loopName),
  skip: sometimes(3, fc.nat(11)),
};
const route = fc.record(routeKeys);
const on = fc.record({ pass: sometimes(1, route), fail: sometimes(9, route) });
const onFail = fc.constantFrom('stop', 'skip', 'human_gate');
const rounds = fc.integer({ min: 1, max: 3 });
const kind = (type, more) => fc.record({ type: fc.constant(type), on, ...more }, { noNullPrototype: true });

function stageOf(depth) {
  const steps = [
    [8, kind('agent')],
    [2, kind('command')],
    [1, kind('human_gate', { on: fc.record({ approve: sometimes(5, route), reject: sometimes(5, route) }) })],
    [1, kind('pge', { rounds, on_fail: onFail })],
    [1, kind('loop', { rounds, on_fail: onFail })],
  ];
  if (depth === 0) return weighted(...steps);
  const stages = fc.array(stageOf(depth - 1), { minLength: 1, maxLength: 3 });
  const onFailure = fc.constantFrom('fail_fast', 'wait_all');
  const items = fc.array(fc.record({ files: fc.subarray(['a', 'b']) }), { maxLength: 3 });
  return weighted(
    ...steps,
    [2, kind('group', { stages, loops })],
    [2, kind('parallel', { stages, on_failure: onFailure })],
    [2, kind('for_each', { stages, items, on_failure: onFailure })],
  );
}

/** Names the stages `s1`, `s2` and so on, and writes each as a user would. */
function write({ stages, post, ...pipeline }) {
  let count = 0;
  function writeList(list) {
    const names = list.map(() => `s${++count}`);
    const used = list.flatMap((stage) => Object.values(stage.on).map((each) => each?.loop));
    const named = (place) => (typeof place === 'number' ? names[place % names.length] : place);
    const writeRoute = (each) =>
      each && {
        ...each,
        goto: named(each.goto),
        skip: named(each.skip),
        renew: used.includes(each.renew) ? each.renew : undefined,
      };
    return list.map(({ on: routes, ...stage }, index) => ({
      name: names[index],
      on: Object.fromEntries(Object.entries(routes).map(([outcome, each]) => [outcome, writeRoute(each)])),
      ...writeStage(stage, names[index]),
    }));
  }
  function writeStage({ rounds: max, stages: inner, ...stage }, name) {
    const judged = { ...stage, evaluator: ROLE };
    const keys = {
      agent: () => ({ ...ROLE, verdicts: VERDICTS }),
      command: () => ({ ...stage, run: 'true' }),
      human_gate: () => stage,
      pge: () => ({ ...judged, planner: ROLE, generator: ROLE, contract: { deliverable: name, max_iterations: max } }),
      loop: () => ({ ...judged, stages: [{ name: 'work', ...ROLE }], max_iterations: max }),
      parallel: () => ({
        parallel: { on_failure: stage.on_failure, stages: inner.flatMap((each) => writeList([each])) },
      }),
    }[stage.type];
    return keys?.() ?? { ...stage, stages: writeList(inner) };
  }
  return { ...pipeline, stages: [...writeList(stages), ...(post ? [{ name: 'after', ...ROLE, post }] : [])] };
}

/** A flat list in which renewals are common, since one seldom comes into play among all the other choices. */
const renewing = fc.array(
  kind('agent', { on: fc.record({ fail: fc.record({ ...routeKeys, renew: sometimes(6, loopName) }) }) }),
  { minLength: 2, maxLength: 4 },
);

/** Pipelines with containers, generated stages, and shared and renewed loops. The compiler refuses some of them. */
export const nestedPipelines = fc
  .record({
    workspace: fc.constantFrom('in_place', 'worktree'),
    loops,
    stages: fc.array(stageOf(2), { minLength: 1, maxLength: 4 }),
    post: fc.boolean(),
  })
  .map(write);

export const renewingPipelines = fc.record({ loops, stages: renewing }).map(write);
