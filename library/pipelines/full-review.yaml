name: full-review
description: Verifies your branch once, has three reviewers read it side by side, and writes PR-REVIEW.md with a verdict.

variables:
  base: '' # default: "base" in gatewalk.yaml, or else the main branch
  max_files: 100
  resolve: false # true also fixes the findings, in your files
  report: PR-REVIEW.md

stages:
  - name: changes
    type: read_changes
    base: '{base}'
    exclude: ['{report}']
    max_files: '{max_files}'
    required: true

  # A failure is for the reviewers to see, and blocks at the end.
  - { name: checks, type: command, check: all, on: { fail: reviews } }

  - name: reviews
    parallel:
      - &reviewer
        name: code
        agent: [pr-reviewer, code-reviewer]
        read_only: true
        task: '{{block:review-package}}'
        inputs: ['{changes.patch}']
        schema: findings.yaml
      - { <<: *reviewer, name: security, agent: [security-checker, security-reviewer] }
      - { <<: *reviewer, name: qa, agent: qa-engineer }

  - { name: merge, type: merge_findings, from: [changes, code, security, qa] }

  - name: fixes
    type: pipeline
    when: resolve == true
    file: parts/resolve.yaml
    variables: { findings: '{merge.serious}', checks_were: '{checks.outcome}' }

  - { name: recheck, type: command, when: resolve == true, check: all, on: { fail: verdict } }

  - name: verdict
    type: review_report
    subject: '{changes.summary}'
    findings: merge.findings
    resolutions: fixes.each.items
    checks: [checks, recheck]
    output: '{report}'
    show: true
