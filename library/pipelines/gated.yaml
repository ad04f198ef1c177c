name: gated
description: Surveys, plans, reviews the plan, builds, checks and reviews a change, and asks you after each stage.
workspace: worktree

variables:
  task: null
  trivial: false # true skips the survey without asking a model
  pr: false
  plan_file: '{artifact_dir}/plan.md'

loops:
  revisions:
    max: 3
    prompt: The plan review is not converging. Give the planner feedback, have it simplify the scope, or abort.
    choices: [feedback, simplify, abort]
    on:
      feedback: &revise { goto: plan, renew: [revisions], skip: [plan-gate] }
      simplify: *revise
  retries:
    max: 2
    prompt: The review is not converging. Give the implementer feedback, revise the plan and start again, or abort.
    choices: [feedback, revise, abort]
    on: &rework
      feedback: &amend { goto: files, renew: [retries, repairs], skip: [build-gate] }
      revise: { goto: plan, reset: implement, renew: [revisions, retries, repairs], skip: [plan-gate] }
  repairs:
    max: 3
    prompt: The checks keep failing. Give the implementer feedback, revise the plan and start again, or abort.
    choices: [feedback, revise, abort]
    on: *rework
  blocked:
    max: 0
    prompt: The implementer is blocked. Give it what it needs as feedback, revise the plan and start again, or abort.
    choices: [feedback, revise, abort]
    on: { <<: *rework, feedback: files }
  edits: { max: 10, exhausted: fail }

stages:
  - { name: baseline, type: pipeline, file: parts/baseline.yaml }

  - { name: triage, agent: triage, read_only: true, schema: triage.yaml, when: trivial != true }

  - name: survey
    type: for_each
    when: triage.trivial == false
    items: triage.areas
    stages:
      - name: explore
        agent: explorer
        read_only: true
        task: "{item}\n\nThe answer is for the planning of this task:\n\n{task}"

  - name: plan
    agent: planner
    read_only: true
    task: |
      Plan this change, and list every file that it touches under the heading "Files":

      {task}
      {{#if survey.items}}
      A survey of the code found:

      {survey.items.*.explore.summary}
      {{/if}}{{#if plan.summary}}
      Start from the present plan, {plan_file}, and keep any edits that a person has made there. If a person has answered
      "simplify", cut the scope to the core that the reviewer accepts, and say what is left out.
      {{/if}}
    output: '{plan_file}'

  - name: plan-gate
    type: human_gate
    prompt: Send this plan to review? You may edit it first.
    artifacts: ['{plan_file}']
    on: { reject: plan }

  - name: plan-review
    agent: plan-reviewer
    read_only: true
    task: "Review the plan for this task:\n\n{task}\n\n{{block:decisions}}"
    inputs: ['{plan_file}']
    verdicts: { pass: 'VERDICT: APPROVED', revise: 'VERDICT: NEEDS REVISION' }
    on:
      revise: { goto: plan, loop: revisions, skip: [plan-gate] }

  - name: review-gate
    type: human_gate
    prompt: The plan has passed review. Build it? You may edit it first.
    artifacts: ['{plan_file}']
    on: { reject: *revise }

  # Work that is sent back comes through here, so a person's edits to the plan hold.
  - name: files
    type: read_plan
    file: '{plan_file}'
    on:
      fail: { goto: plan, loop: revisions, skip: [plan-gate] }

  - name: implement
    agent: implementer
    task: "Carry out the approved plan for this task:\n\n{task}\n\n{{block:decisions}}"
    inputs: ['{plan_file}']
    scope: '{files.files}'
    verdicts: { pass: IMPLEMENTATION COMPLETE, blocked: IMPLEMENTATION BLOCKED }
    on:
      blocked: { goto: files, loop: blocked }

  - name: build-gate
    type: human_gate
    prompt: The change is built. Check and review it? You may edit it first.
    artifacts: ['{plan_file}']
    on: { reject: files }

  - name: checks
    type: command
    check: all
    on:
      fail: &repair { goto: files, loop: repairs, skip: [build-gate] }

  - name: review
    agent: impl-reviewer
    read_only: true
    task: |
      Review the uncommitted change against its approved plan. The task was:

      {task}

      Answer FAIL for faults that can be patched where they are. Answer STRUCTURAL if the approach is wrong: the work is then thrown
      away and planned again from your findings, so say what it has taught.

      {{block:decisions}}
    inputs: ['{plan_file}']
    verdicts: { pass: 'VERDICT: PASS', local: 'VERDICT: FAIL', structural: 'VERDICT: STRUCTURAL' }
    on:
      local: { goto: files, loop: retries, skip: [build-gate] }
      structural: { goto: plan, loop: retries, reset: implement, renew: [revisions, repairs], skip: [plan-gate] }

  - name: finalize
    type: human_gate
    prompt: The change has passed review. Finalize it? If you edit it, it is checked and offered again.
    artifacts: ['{plan_file}']
    on: { reject: *amend }

  - name: offers
    type: group
    stages:
      - name: sweep-gate
        <<: &offer { type: human_gate, choices: [approve, skip], headless: skip, on: { skip: next } }
        prompt: Look for dead and duplicated code? Nothing is deleted.
      - name: sweep
        type: pipeline
        when: sweep-gate.outcome == approve
        file: dead-code.yaml
        variables: { task: 'these files, and what they have stopped using: {files.files}' }
      - name: lesson
        agent: learner
        when: run.corrections != ""
        read_only: true
        task: "Propose one rule at most. These had to be corrected:\n\n{run.corrections}"
        schema: rule.yaml
      - name: rule-gate
        <<: *offer
        when: lesson.rule != ""
        prompt: 'Add this rule to CLAUDE.md? {lesson.rule}'

  - name: commit
    type: commit
    requires: [checks, review, finalize]
    allow_empty: false
    on:
      stale: { goto: checks, loop: edits, skip: [offers] }
      fail: *repair

  - name: save-rule
    type: command
    when: rule-gate.outcome == approve
    env: { RULE: '{lesson.rule}' }
    run: |
      # add the rule to CLAUDE.md
      # One that git does not track would reach you in no commit, so then yours is the one to change.
      if git check-ignore -q CLAUDE.md || [ -n "$(git ls-files --others CLAUDE.md)" ]; then cd "$GATEWALK_CHECKOUT"; fi
      printf '\n- %s\n' "$RULE" >> CLAUDE.md

  - { name: commit-rule, type: commit, when: save-rule.status == passed, message: 'Add a rule to CLAUDE.md' }

  - name: summary
    type: pipeline
    file: pr-summary.yaml
    variables: { base: '{commit.parent}' }

  - { name: pr, type: pr, when: pr == true, body: '{summary.describe.summary}' }
