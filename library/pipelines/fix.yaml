name: fix
description: Plans a small change, makes it, tests it, has it reviewed, and asks you before it ends.

variables:
  task: null
  plan_file: '{artifact_dir}/plan.md'

loops:
  repair: 3
  # With no rounds to spend, a blocked implementer goes straight to a person.
  unblock:
    { max: 0, prompt: The implementer is blocked. Retry with what it needs as feedback., choices: [retry, abort] }

stages:
  - name: plan
    agent: planner
    task: '{task}'
    output: '{plan_file}'

  - name: implement
    agent: implementer
    task: '{task}'
    inputs: ['{plan_file}']
    verdicts: { pass: IMPLEMENTATION COMPLETE, blocked: IMPLEMENTATION BLOCKED }
    on:
      blocked: { goto: implement, loop: unblock, conversation: continue }

  - name: test
    type: command
    check: test
    on:
      fail: { goto: implement, loop: repair }

  - name: review
    agent: impl-reviewer
    task: |
      Review the uncommitted change, which was made for this task:

      {task}
    inputs: ['{plan_file}']
    verdicts: { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' }
    on:
      fail: { goto: implement, loop: repair }

  - name: ship
    type: human_gate
    prompt: Accept this change?
    artifacts: ['{plan_file}']
    on:
      reject: { goto: implement, renew: [repair] }
