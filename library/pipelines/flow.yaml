name: flow
description: Plans a task, splits it, builds the parts, tests and reviews the whole, and opens a pull request, with no gate.
workspace: worktree

variables:
  task: null
  plan: '' # a plan that is already written stands in for the planner
  plan_review: false
  learn: false
  concurrency: 4
  pr: true
  # A plan that was given holds until a review sends the run back to the planner.
  standing_plan: '{{#if trigger}}{{else}}{plan}{{/if}}'
  plan_file: '{{#if plan.summary}}{artifact_dir}/plan.md{{else}}{plan}{{/if}}'

loops:
  plan_review: 2
  implement_test: 5
  pr_changes: 5
  restart_planning: { max: 2, exhausted: fail }
  recommit: { max: 3, exhausted: fail }

stages:
  - { name: preflight, type: pipeline, file: parts/baseline.yaml }

  - name: plan
    agent: planner
    when: standing_plan == ""
    read_only: true
    task: "Plan this task. {{#if plan_file}}The plan so far is {plan_file}. {{/if}}{{block:plan}}\n\n{task}"
    schema: flow-plan.yaml
    output: '{artifact_dir}/plan.md'

  - name: plan_review
    agent: plan-reviewer
    when: plan_review == true
    read_only: true
    task: "Review the plan for this task. {{block:plan-review}}\n\n{task}"
    inputs: ['{plan_file}']
    schema: flow-plan-review.yaml
    on:
      revise: { goto: plan, loop: plan_review }

  - name: coordinate
    agent: coordinator
    read_only: true
    task: "Split the plan for this task. Leave out what the files already hold. {{block:coordinate}}\n\n{task}"
    inputs: ['{plan_file}']
    schema: flow-tasks.yaml

  - name: implement
    type: group
    loops:
      blocked:
        { max: 0, prompt: The implementer is blocked. Retry with what it needs as feedback., choices: [retry, abort] }
    stages:
      - name: each-task
        type: for_each
        when: trigger == ""
        items: coordinate.tasks
        concurrency: '{concurrency}'
        stages:
          - name: build-task
            agent: implementer
            task: "Build this part of the plan, and no other:\n\n{item}\n\n{{block:implement}}"
            inputs: ['{plan_file}']
            schema: flow-work.yaml
            on:
              blocked: { goto: build-task, loop: blocked, conversation: continue }

      # What the tests or a review send back is about the whole, so one agent takes it.
      - name: one-pass
        agent: implementer
        when: trigger != ""
        task: "{task}\n\n{{block:implement}}"
        inputs: ['{plan_file}']
        schema: flow-work.yaml
        on:
          blocked: { goto: one-pass, loop: blocked, conversation: continue }

  - name: test
    type: command
    check: all
    on:
      fail: { goto: implement, loop: implement_test }

  - name: review
    agent: code-reviewer
    read_only: true
    task: "Review the uncommitted change, new files included, that was made for this task. {{block:review}}\n\n{task}\n\n{{block:decisions}}"
    inputs: ['{plan_file}']
    schema: flow-review.yaml
    on:
      request_changes: { goto: implement, loop: pr_changes }
      restart_planning: { goto: plan, loop: restart_planning }
      reject: fail

  - name: pr-commit
    type: commit
    requires: [test, review]
    allow_empty: false
    on:
      stale: { goto: test, loop: recommit }
      fail: { goto: implement, loop: recommit }

  - { name: pr, type: pr, when: pr == true, optional: true, body: "{task}\n\n{plan.approach}" }

  - name: learn
    agent: learner
    when: learn == true
    post: true
    read_only: true
    task: |
      Say what can be learnt from the run for this task. {{block:learn}}

      {task}

      What had to be corrected:

      {{run.corrections|Nothing.}}
    schema: flow-learn.yaml
    output: '{artifact_dir}/learnings.md'
    show: true
