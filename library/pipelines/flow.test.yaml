pipeline: flow.yaml

variables:
  task: Add refunds.

stages:
  plan:
    result:
      { approach: One table., tasks_outline: [{ title: Store, description: A table. }], test_strategy: Unit tests. }
  coordinate:
    result:
      tasks:
        - { id: a, title: Store, description: Add the table., files: [db.js], depends_on: [] }
        - { id: b, title: Serve, description: Add the route., files: [api.js], depends_on: [a] }
  build-task: &done { result: { outcome: pass, notes: Done. } }
  one-pass: *done
  review: &approve { result: { outcome: approve, assessment: Sound., issues: [] } }

cases:
  - name: each task has its own implementer, and the whole is tested and reviewed once
    expect:
      path: [preflight.checks, plan, coordinate, build-task, build-task, test, review, pr-commit, pr]
      prompts: { build-task#1: Add the table., build-task#2: Add the route. }

  - name: a plan that is given stands in for the planner
    variables: { plan: flow.yaml, pr: false }
    expect: { path: [preflight.checks, coordinate, build-task, build-task, test, review, pr-commit] }

  - name: the plan review sends even that one back
    variables: { plan: flow.yaml, plan_review: true }
    stages:
      plan_review:
        - &revise { result: { outcome: revise, issues: [It has no migration.] } }
        - { result: { outcome: approve, issues: [] } }
    expect: { prompts: { plan: [It has no migration., flow.yaml], coordinate: plan.md } }

  - name: after two revisions a person is asked
    variables: { plan_review: true }
    stages: { plan_review: *revise, plan_review/plan_review: [retry, waive] }
    expect: { waivers: [plan_review] }

  - name: who may end the run
    variables: { plan_review: true }
    stages: { plan_review: *revise, plan_review/plan_review: abort }
    expect: { result: failed }

  - name: failing tests and a review's changes go to one implementer, and no task is built twice
    stages:
      test: [{ exit_code: 1, stdout: expected 200 }, pass]
      review:
        - &changes
          result:
            { outcome: request_changes, assessment: No., issues: [{ severity: major, description: It refunds twice. }] }
        - *approve
    expect:
      path:
        [
          preflight.checks,
          plan,
          coordinate,
          build-task,
          build-task,
          test,
          one-pass,
          test,
          review,
          one-pass,
          test,
          review,
          pr-commit,
          pr,
        ]
      prompts: { one-pass#1: expected 200, one-pass#2: It refunds twice. }

  - name: tests that keep failing never lead to a pull request by themselves
    headless: true
    stages: { test: fail }
    expect: { result: failed }

  - name: a person may allow more rounds, or waive
    stages:
      test: fail
      test/implement_test: [retry, waive, waive, waive, waive, waive, waive, waive, waive, waive, waive, waive]
      review: *changes
      review/pr_changes: [retry, waive]
    expect: { waivers: [test, review] }

  - name: or abort
    stages: { review: *changes, review/pr_changes: abort }
    expect: { result: failed }

  - name: an approval with a major issue does not count
    stages:
      { review: { result: { outcome: approve, assessment: Fine., issues: [{ severity: major, description: x }] } } }
    expect: { result: failed }

  - name: planning starts again twice at most
    stages: { review: { result: { outcome: restart_planning, assessment: The wrong table., issues: [] } } }
    expect: { result: failed, prompts: { plan#3: The wrong table., build-task#6: Add the route. } }

  - name: a rejection fails the run, and the learner still runs
    variables: { learn: true }
    stages:
      review: { result: { outcome: reject, assessment: Refunds exist already., issues: [] } }
      learn: { result: { run_summary: Rejected., observations: [], suggestions: [] } }
    expect: { result: failed, prompts: { learn: Refunds exist already. } }

  - name: a blocked implementer asks
    stages:
      build-task: [&blocked { result: { outcome: blocked, notes: I need a key. } }, *done]
      build-task/blocked: { choice: retry, feedback: Use the test key. }
      test: fail
      one-pass: *blocked
      one-pass/blocked: abort
    expect: { result: failed, prompts: { build-task#2: Use the test key. } }

  - name: a stale or refused commit goes round again
    stages: { pr-commit: [stale, { outcome: fail, say: A hook refused. }, pass] }
    expect: { prompts: { one-pass: A hook refused. } }

  - name: but not for ever
    stages: { pr-commit: stale }
    expect: { result: failed }
