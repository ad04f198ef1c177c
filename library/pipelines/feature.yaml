name: feature
description: Takes a feature from its scope to a tested, reviewed commit that meets the project's completion checklist.
workspace: worktree

variables:
  task: null
  pr: false
  criteria: '{artifact_dir}/scope.md'
  design: '{artifact_dir}/design.md'

loops:
  repairs: 3
  blocked:
    { max: 0, prompt: The implementer is blocked. Retry with what it needs as feedback., choices: [retry, abort] }
  unresolved: { max: 0, prompt: Serious findings still stand. Send them back to the implementer with "retry"? }
  unfinished: 2
  edits: { max: 10, exhausted: fail }

stages:
  - { name: baseline, type: pipeline, file: parts/baseline.yaml }

  - name: scope
    agent: planner
    read_only: true
    task: |
      Do not design this feature yet. Write only its scope: numbered acceptance criteria, each of which a test could decide; who
      may and may not use it; what is left out; and what you had to assume.

      {task}
    output: '{criteria}'

  - name: explore
    agent: explorer
    read_only: true
    task: "Map the patterns that this feature should follow:\n\n{scope.summary}"

  - name: design
    agent: planner
    read_only: true
    task: |
      Design the feature that the scope describes. Where they apply, give its interface, its permissions, its migrations, and a test
      for each criterion.{{#if design.summary}} Start from {design}, and keep any edits that a person has made there.{{/if}}

      {task}

      A survey of the code found:

      {explore.summary}
    inputs: ['{criteria}']
    output: '{design}'

  - name: design-gate
    type: human_gate
    prompt: Build this? You may edit the scope and the design first.
    artifacts: &documents ['{criteria}', '{design}']
    on: { reject: design }

  - name: build
    agent: implementer
    task: "Build the feature that the scope and the design describe:\n\n{task}"
    inputs: *documents
    verdicts: { pass: IMPLEMENTATION COMPLETE, blocked: IMPLEMENTATION BLOCKED }
    on:
      blocked: { goto: build, loop: blocked, conversation: continue }

  - { name: verify, type: command, check: all, on: { fail: { goto: build, loop: repairs } } }

  - name: tests
    agent: test-writer
    task: Write the tests that the uncommitted change still lacks.
    inputs: *documents

  - name: checks
    type: command
    check: all
    on:
      fail: &repair { goto: build, loop: repairs, skip: [verify, tests] }

  - { name: changes, type: read_changes, base: HEAD, required: true }

  - name: reviews
    parallel:
      - &reviewer
        name: security
        agent: [security-checker, security-reviewer]
        read_only: true
        task: '{{block:review-package}}'
        inputs: ['{changes.patch}', '{criteria}']
        schema: findings.yaml
      - { <<: *reviewer, name: code, agent: code-reviewer }

  - { name: merge, type: merge_findings, from: [security, code] }

  - name: fixes
    type: pipeline
    file: parts/resolve.yaml
    variables: { findings: '{merge.serious}' }

  - { name: recheck, type: command, check: all, on: { fail: *repair } }

  - name: verdict
    type: review_report
    findings: merge.findings
    resolutions: fixes.each.items
    checks: [recheck]
    show: true
    on:
      block: &unresolved { goto: build, loop: unresolved, skip: [verify, tests] }
      request_changes: *unresolved

  - name: checklist
    agent: completion-checker
    read_only: true
    task: |
      Hold the uncommitted change to the checklist. {{#if recheck.outcome}}The engine has run the checks on it.
      {recheck.feedback}{{else}}The project has no checks, so nothing has been run.{{/if}}

      {{block:decisions}}
    inputs: ['{criteria}', '{verdict.path}']
    verdicts: { pass: 'VERDICT: FINISHED', fail: 'VERDICT: NOT FINISHED' }
    on:
      fail: { goto: build, loop: unfinished }

  - name: ship
    type: human_gate
    prompt: Commit this feature? If you edit it, it is checked and offered again.
    artifacts: ['{verdict.path}']
    on:
      reject: { goto: build, renew: [repairs, unfinished] }

  - name: commit
    type: commit
    requires: [recheck, verdict, checklist, ship]
    on:
      stale: { goto: checks, loop: edits }
      fail: *repair

  - { name: pr, type: pr, when: pr == true, body: '{scope.summary}' }
