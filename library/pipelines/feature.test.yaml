pipeline: feature.yaml

variables:
  task: Add refunds.

stages:
  scope: 1. A paid order can be refunded.
  explore: Follow orders.js.
  design-gate: approve
  build: IMPLEMENTATION COMPLETE
  recheck: { stdout: 41 tests passed }
  changes: { outputs: { files: [refund.js], patch: changes.patch } }
  security: &nothing { result: { findings: [] } }
  code: *nothing
  merge: { outputs: { findings: [], serious: [] } }
  verdict: &approve { outcome: approve, outputs: { path: review.md } }
  checklist: 'VERDICT: FINISHED'
  ship: [approve, approve]

cases:
  - name: it closes on the checklist, with the checks' real output
    expect:
      path:
        [
          baseline.checks,
          scope,
          explore,
          design,
          design-gate,
          build,
          verify,
          tests,
          checks,
          changes,
          security,
          code,
          merge,
          recheck,
          verdict,
          checklist,
          ship,
          commit,
        ]
      prompts: { explore: A paid order can be refunded., design: Follow orders.js., checklist: 41 tests passed }

  - name: findings are resolved one by one
    stages:
      merge: { outputs: { serious: [{ id: F1, title: Any user can refund }] } }
      fixes.fix: { result: { resolution: fixed, note: Checked the owner., tests: [refund.test.js] } }
      fixes.proof: pass
    expect: { prompts: { fixes.fix: Any user can refund } }

  - name: feedback at a gate goes back
    stages:
      design-gate: [{ choice: reject, feedback: No new table. }, approve]
      ship: [{ choice: reject, feedback: Send a receipt. }, approve]
    expect: { prompts: { design#2: No new table., build#2: Send a receipt. } }

  - name: a blocked implementer asks
    stages: { build: IMPLEMENTATION BLOCKED, build/blocked: [{ choice: retry, feedback: Use the test key. }, abort] }
    expect: { result: failed, prompts: { build#2: Use the test key. } }

  - name: each run of the checks sends its failure back
    stages:
      verify: [{ exit_code: 1, stdout: first }, pass]
      checks: [{ exit_code: 1, stdout: second }, pass]
      recheck: [{ exit_code: 1, stdout: third }, pass]
    expect: { prompts: { build#2: first, build#3: second, build#4: third } }

  - name: and then a person is asked
    stages: { verify: fail, verify/repairs: [retry, waive], checks: fail, checks/repairs: abort }
    expect: { result: failed, waivers: [verify] }

  - name: a serious finding that stands goes to a person
    stages:
      verdict: [{ outcome: block, say: F1 blocker }, { outcome: request_changes, outputs: { path: review.md } }]
      verdict/unresolved: [retry, waive]
    expect: { waivers: [verdict], prompts: { build#2: F1 blocker } }

  - name: and ends a headless run
    headless: true
    stages: { verdict: block }
    expect: { result: failed }

  - name: an unmet item of the checklist goes back twice
    stages: { checklist: "- No migration.\n\nVERDICT: NOT FINISHED", checklist/unfinished: [retry, waive] }
    expect: { waivers: [checklist], prompts: { build#2: No migration. } }

  - name: after which a person may give up
    stages: { checklist: 'VERDICT: NOT FINISHED', checklist/unfinished: abort }
    expect: { result: failed }

  - name: edited code is checked and offered again, and a refused commit goes back
    variables: { pr: true }
    stages:
      commit: [stale, { outcome: fail, say: A hook refused. }, pass]
      ship: [approve, approve, approve]
      pr: pass
    expect: { prompts: { build#2: A hook refused. } }
