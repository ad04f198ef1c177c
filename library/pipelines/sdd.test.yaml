pipeline: sdd.yaml

variables:
  plan: docs/plans/refunds.md

stages:
  tasks:
    outputs:
      title: Refunds
      name: refunds
      context: Amounts are in cents.
      tasks: [{ id: '1', title: Store refunds, text: Add the table., files: [db.js], stack: general, verify: npm test }]
  implement: &built { result: { outcome: pass, report: Added the table., deferred: [No index yet.] } }
  spec-review: &met { result: { outcome: pass, criteria: [], findings: [] } }
  quality-review: &approved { result: { outcome: approve, findings: [] } }
  changes: { outputs: { patch: changes.patch } }
  final-review: 'VERDICT: PASS'

cases:
  - name: a task is built from its own text, and handoffs pass on as they are
    expect:
      path:
        [
          tasks,
          baseline.checks,
          implement,
          verify,
          spec-review,
          quality-review,
          verify-again,
          checks,
          changes,
          final-review,
          commit,
          pr,
        ]
      prompts:
        implement: [Add the table., Amounts are in cents.]
        spec-review: [Add the table., Added the table., No index yet.]
        quality-review: [Added the table., 'outcome: pass']

  - name: a task with no command is not held to one
    variables: { pr: false }
    stages: { tasks: { outputs: { tasks: [{ id: T001, title: Rename, text: Rename it., files: [], verify: '' }] } } }
    expect:
      path: [tasks, baseline.checks, implement, spec-review, quality-review, checks, changes, final-review, commit]

  - name: research is committed first, and only its path is passed on
    variables: { research: The payout API }
    stages: { find-facts: Ten calls a second., commit-facts: pass }
    expect:
      prompts:
        { find-facts: The payout API, implement: docs/research/refunds.md, spec-review: docs/research/refunds.md }

  - name: a question goes to a person
    stages:
      implement: [&asks { result: { outcome: question, report: Which currency? } }, *built]
      implement/questions: { choice: answer, feedback: Euros. }
    expect: { prompts: { implement#2: Euros. } }

  - name: who may give up
    stages: { implement: *asks, implement/questions: abort }
    expect: { result: failed }

  - name: a task may write tests, and any other file is put to a person
    stages:
      implement:
        - { <<: *built, write: { api.js: x } }
        - { <<: *built, write: { api.js: x } }
      implement/out_of_scope: [retry, accept]
    expect: { waivers: [implement] }

  - name: who may refuse it
    stages: { implement: { <<: *built, write: { api.js: x } }, implement/out_of_scope: abort }
    expect: { result: failed }

  - name: its tests need not be in the plan
    stages: { implement: { <<: *built, write: { test/db.js: x, db.test.js: x } } }

  - name: a failing command goes back, and then to a person
    stages: { verify: { exit_code: 1, stdout: no such table }, verify/repairs: [retry, waive] }
    expect: { waivers: [verify], prompts: { implement#2: no such table } }

  - name: who may end the run
    stages: { verify: fail, verify/repairs: abort }
    expect: { result: failed }

  - name: a spec fix repeats both reviews, and a quality fix only the command and the quality review
    stages:
      spec-review: [&unmet { result: { outcome: fail, criteria: [], findings: ['db.js:4 — no amount'] } }, *met]
      quality-review: [&poor { result: { outcome: fail, findings: ['db.js:9 — the error is swallowed'] } }, *approved]
      final-review: 'VERDICT: PASS'
    expect:
      path:
        [
          tasks,
          baseline.checks,
          implement,
          verify,
          spec-review,
          implement,
          verify,
          spec-review,
          quality-review,
          implement,
          verify,
          quality-review,
          verify-again,
          checks,
          changes,
          final-review,
          commit,
          pr,
        ]

  - name: a review that passes with an open finding does not count
    stages: { spec-review: { result: { outcome: pass, criteria: [], findings: [The amount is missing.] } } }
    expect: { result: failed }

  - name: the same spec finding three times asks
    stages: { spec-review: *unmet }
    expect:
      result: waiting
      path:
        [
          tasks,
          baseline.checks,
          implement,
          verify,
          spec-review,
          implement,
          verify,
          spec-review,
          implement,
          verify,
          spec-review,
          spec-review/spec,
        ]

  - name: it can be escalated, redesigned or waived
    stages:
      spec-review: *unmet
      spec-review/spec: [{ choice: escalate, feedback: The amount is optional. }, redesign, waive]
    expect:
      waivers: [spec-review]
      prompts:
        {
          implement#4: The amount is optional.,
          spec-review#4: The amount is optional.,
          implement#7: A person answered "redesign",
        }

  - name: so can a quality finding
    stages: { quality-review: *poor, quality-review/quality: [escalate, redesign, waive] }
    expect: { waivers: [quality-review] }

  - name: a security finding goes to the security reviewer, who also sees its fix
    stages:
      quality-review: [{ result: { outcome: security, findings: ['db.js:7 — SQL is built from input'] } }, *approved]
      security: ["- Bind the id.\n\nVERDICT: FAIL", 'VERDICT: PASS']
      checks: pass
    expect:
      path:
        [
          tasks,
          baseline.checks,
          implement,
          verify,
          spec-review,
          quality-review,
          security,
          implement,
          verify,
          security,
          quality-review,
          verify-again,
          checks,
          changes,
          final-review,
          commit,
          pr,
        ]
      prompts: { security: SQL is built from input, implement#2: Bind the id. }

  - name: what is found in the merged tree is mended
    stages:
      checks: [{ exit_code: 1, stdout: two tables called refunds }, pass]
      final-review: ["- The names differ.\n\nVERDICT: FAIL", 'VERDICT: PASS']
      commit: [{ outcome: fail, say: A hook refused. }, pass]
    expect: { prompts: { mend#1: two tables called refunds, mend#2: The names differ., mend#3: A hook refused. } }

  - name: a task that a later one has undone is mended
    stages: { verify-again: [{ exit_code: 1, stdout: no such table }, pass] }
    expect: { prompts: { mend: no such table } }

  - name: files that changed before the commit are checked again
    stages: { commit: [stale, pass], checks: [pass, pass] }

  - name: a merged tree that keeps failing is put to a person
    stages: { checks: fail, checks/mending: [retry, waive] }
    expect: { waivers: [checks] }

  - name: and ends a headless run
    headless: true
    stages: { checks: fail }
    expect: { result: failed }
