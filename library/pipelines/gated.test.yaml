pipeline: gated.yaml

variables:
  task: Add rate limiting.

stages:
  triage: { result: { trivial: true, areas: [] } }
  plan-gate: [approve, approve]
  plan-review: 'VERDICT: APPROVED'
  review-gate: [approve, approve, approve]
  files: { outputs: { files: [src/limit.js] } }
  implement: IMPLEMENTATION COMPLETE
  build-gate: [approve, approve, approve]
  review: 'VERDICT: PASS'
  finalize: [approve, approve]
  sweep-gate: skip
  lesson: { result: { rule: '', reason: None. } }
  commit: { outputs: { parent: abc123 } }
  summary.changes: { outputs: { files: [src/limit.js], patch: changes.patch, base: abc123 } }

cases:
  - name: a trivial task has no survey, and a gate follows every stage from the plan on
    expect:
      path:
        [
          baseline.checks,
          triage,
          plan,
          plan-gate,
          plan-review,
          review-gate,
          files,
          implement,
          build-gate,
          checks,
          review,
          finalize,
          sweep-gate,
          commit,
          summary.changes,
          summary.describe,
        ]
      prompts: { implement: src/limit.js }

  - name: the survey reaches the planner with no gate between
    stages:
      triage: { result: { trivial: false, areas: [How do requests arrive?, Where is state kept?] } }
      explore: [Through router.js., In Redis.]
      plan-gate: []
    expect:
      result: waiting
      path: [baseline.checks, triage, explore, explore, plan, plan-gate]
      prompts: { plan: [Through router.js., In Redis.] }

  - name: a task that is said to be trivial is not even triaged
    variables: { trivial: true }
    stages: { plan-gate: [] }
    expect: { result: waiting, path: [baseline.checks, plan, plan-gate] }

  - name: a broken set-up costs nothing
    headless: true
    stages: { baseline.checks: fail }
    expect: { result: failed, path: [baseline.checks, baseline.checks/broken] }

  - name: feedback at each gate goes to the agent that can act on it
    stages:
      plan-gate: [{ choice: reject, feedback: Use a token bucket. }, approve]
      review-gate: [{ choice: reject, feedback: Count by user. }, approve]
      build-gate: [{ choice: reject, feedback: Rename it. }, approve]
      finalize: [{ choice: reject, feedback: Log each refusal. }, approve]
    expect:
      prompts:
        plan#2: Use a token bucket.
        plan#3: Count by user.
        implement#2: Rename it.
        implement#3: Log each refusal.
        review#2: [Rename it., Log each refusal.]
        lesson: [Use a token bucket., Log each refusal.]

  - name: the plan is revised three times, and then a person is asked
    stages: { plan-review: "- It misses the proxy.\n\nVERDICT: NEEDS REVISION", plan-review/revisions: abort }
    expect:
      result: failed
      path:
        [
          baseline.checks,
          triage,
          plan,
          plan-gate,
          plan-review,
          plan,
          plan-review,
          plan,
          plan-review,
          plan,
          plan-review,
          plan-review/revisions,
        ]
      prompts: { plan#2: It misses the proxy. }

  - name: that person may give feedback
    stages:
      plan-review: &revised [&no 'VERDICT: NEEDS REVISION', *no, *no, *no, 'VERDICT: APPROVED']
      plan-review/revisions: { choice: feedback, feedback: There is no proxy. }
    expect: { prompts: { plan#5: There is no proxy. } }

  - name: or have the scope simplified
    stages: { plan-review: *revised, plan-review/revisions: simplify }
    expect: { prompts: { plan#5: A person answered "simplify" } }

  - name: a plan that names no files goes back
    stages: { files: [{ outcome: fail, say: It lists no files. }, pass] }
    expect: { prompts: { plan#2: It lists no files. } }

  - name: a file outside the plan is put to a person
    stages:
      implement: &stray { say: IMPLEMENTATION COMPLETE, write: { src/other.js: x } }
      implement/out_of_scope: [retry, accept]
    expect: { waivers: [implement], prompts: { implement#2: src/other.js } }

  - name: who may give up
    stages: { implement: *stray, implement/out_of_scope: abort }
    expect: { result: failed }

  - name: a blocked implementer goes to a person, and on with the answer
    stages:
      implement: &blocked ["I need the limit.\n\nIMPLEMENTATION BLOCKED", IMPLEMENTATION COMPLETE]
      implement/blocked: { choice: feedback, feedback: Ten a second. }
    expect: { prompts: { implement#2: [I need the limit., Ten a second.] } }

  - name: or back to the planner
    stages: { implement: *blocked, implement/blocked: revise }
    expect: { prompts: { plan#2: I need the limit. } }

  - name: or no further
    stages: { implement: IMPLEMENTATION BLOCKED, implement/blocked: abort }
    expect: { result: failed }

  - name: failing checks go back three times, and then a person may give feedback
    stages:
      checks: &red [{ exit_code: 1, stdout: expected 429 }, fail, fail, fail, pass]
      checks/repairs: { choice: feedback, feedback: Freeze the clock. }
    expect: { prompts: { implement#2: expected 429, implement#5: Freeze the clock. } }

  - name: or revise the plan
    stages: { checks: *red, checks/repairs: revise }
    expect: { prompts: { plan#2: A person answered "revise" } }

  - name: or abort
    stages: { checks: fail, checks/repairs: abort }
    expect: { result: failed }

  - name: local and structural findings share two retries
    stages:
      review:
        [
          "- A header is missing.\n\nVERDICT: FAIL",
          "- It belongs in middleware.\n\nVERDICT: STRUCTURAL",
          'VERDICT: FAIL',
        ]
      review/retries: abort
    expect:
      result: failed
      path:
        [
          baseline.checks,
          triage,
          plan,
          plan-gate,
          plan-review,
          review-gate,
          files,
          implement,
          build-gate,
          checks,
          review,
          files,
          implement,
          checks,
          review,
          plan,
          plan-review,
          review-gate,
          files,
          implement,
          build-gate,
          checks,
          review,
          review/retries,
        ]
      prompts: { implement#2: A header is missing., plan#2: It belongs in middleware. }

  - name: after those, a person may give feedback
    stages:
      review: &failed [&fail 'VERDICT: FAIL', *fail, *fail, 'VERDICT: PASS']
      review/retries: { choice: feedback, feedback: Use Retry-After. }
    expect: { prompts: { implement#4: Use Retry-After. } }

  - name: or have the plan revised
    stages: { review: *failed, review/retries: { choice: revise, feedback: Start from the router. } }
    expect: { prompts: { plan#2: Start from the router. } }

  - name: code that was edited at a gate is checked and offered again
    stages:
      commit: [stale, { outputs: { parent: abc123 } }]
      finalize: [approve, approve]
      review: ['VERDICT: PASS', 'VERDICT: PASS']
      checks: [pass, pass]

  - name: a run that has changed nothing does not pass
    stages: { commit: empty }
    expect: { result: failed }

  - name: a commit that a hook refuses goes back
    stages: { commit: [{ outcome: fail, say: lint failed in the hook }, pass], sweep-gate: [skip, skip] }
    expect: { prompts: { implement#2: lint failed in the hook } }

  - name: the dead-code report is made only when it is asked for
    stages: { sweep-gate: approve, sweep.report: Nothing is unused. }
    expect: { prompts: { sweep.report: src/limit.js } }

  - name: a rule is saved on a person's approval
    stages:
      checks: [fail, pass]
      lesson: &lesson { result: { rule: Freeze the clock in tests., reason: A test was flaky. } }
      rule-gate: approve
      save-rule: pass
      commit-rule: pass

  - name: and never by a headless run
    headless: true
    stages: { checks: [fail, pass], lesson: *lesson }
    expect:
      path:
        [
          baseline.checks,
          triage,
          plan,
          plan-gate,
          plan-review,
          review-gate,
          files,
          implement,
          build-gate,
          checks,
          files,
          implement,
          checks,
          review,
          finalize,
          sweep-gate,
          lesson,
          rule-gate,
          commit,
          summary.changes,
          summary.describe,
        ]

  - name: a pull request is opened when it is asked for
    variables: { pr: true }
    stages: { pr: pass }
