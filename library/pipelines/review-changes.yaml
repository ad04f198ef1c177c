name: review-changes
description: Runs the checks on your branch, uncommitted work included, and has one reviewer read it.

variables:
  base: '' # default: "base" in gatewalk.yaml, or else the main branch
  max_files: 100

stages:
  - name: changes
    type: read_changes
    base: '{base}'
    exclude: [PR-REVIEW.md]
    max_files: '{max_files}'
    required: true

  # A failure is for the reviewer to see, and blocks at the end.
  - { name: checks, type: command, check: all, on: { fail: code } }

  - name: code
    agent: code-reviewer
    read_only: true
    task: '{{block:review-package}}'
    inputs: ['{changes.patch}']
    schema: findings.yaml

  - { name: merge, type: merge_findings, from: [changes, code] }

  - name: report
    type: review_report
    subject: '{changes.summary}'
    findings: merge.findings
    checks: [checks]
    show: true
