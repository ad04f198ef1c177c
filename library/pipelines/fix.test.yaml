description: Every route of fix. It needs a project that has a "test" check.
pipeline: fix.yaml

variables:
  task: Make median() sort by value.

stages:
  implement: IMPLEMENTATION COMPLETE
  review: 'VERDICT: PASS'
  ship: approve

cases:
  - name: sound work goes straight through
    expect:
      path: [plan, implement, test, review, ship]
      prompts: { plan: Make median() sort by value., implement: plan.md, review: plan.md }

  - name: it ends only once a person has answered
    stages: { ship: [] }
    expect: { result: waiting, path: [plan, implement, test, review, ship] }

  - name: a failing test goes back with its output
    stages:
      test: [{ exit_code: 1, stdout: 'expected 2, got 10' }, pass]
    expect:
      path: [plan, implement, test, implement, test, review, ship]
      prompts: { implement#2: 'expected 2, got 10' }

  - name: a failing review goes back with its findings, and is tested again
    stages:
      review: ["- Even counts are wrong.\n\nVERDICT: FAIL", 'VERDICT: PASS']
    expect:
      path: [plan, implement, test, review, implement, test, review, ship]
      prompts: { implement#2: Even counts are wrong. }

  - name: a review with no verdict fails the run
    stages: { review: It looks fine to me. }
    expect: { result: failed, path: [plan, implement, test, review] }

  - name: tests and reviews share three repairs, and then a person is asked
    stages:
      test: [fail, fail, pass]
      review: 'VERDICT: FAIL'
    expect:
      result: waiting
      path: [plan, implement, test, implement, test, implement, test, review, implement, test, review, review/repair]

  - name: a person may waive tests that keep failing
    stages: { test: fail, test/repair: waive }
    expect: { waivers: [test] }

  - name: a person may allow more repairs
    stages:
      test: [fail, fail, fail, fail, pass]
      test/repair: { choice: retry, feedback: Look at the comparator. }
    expect:
      prompts: { implement#5: Look at the comparator. }

  - name: a headless run never waives
    headless: true
    stages: { test: fail }
    expect:
      result: failed
      path: [plan, implement, test, implement, test, implement, test, implement, test, test/repair]

  - name: a blocked implementer asks at once, and goes on with the answer
    stages:
      implement: [IMPLEMENTATION BLOCKED, IMPLEMENTATION COMPLETE]
      implement/unblock: { choice: retry, feedback: Use the staging key. }
    expect:
      path: [plan, implement, implement/unblock, implement, test, review, ship]
      prompts: { implement#2: Use the staging key. }

  - name: a blocked run can be given up
    stages: { implement: IMPLEMENTATION BLOCKED, implement/unblock: abort }
    expect: { result: failed, path: [plan, implement, implement/unblock] }

  - name: a rejection goes back with its feedback, and has its repairs again
    stages:
      test: [fail, fail, fail, pass, fail, pass]
      ship: [{ choice: reject, feedback: Keep the input unchanged. }, approve]
    expect:
      prompts: { implement#5: Keep the input unchanged. }
